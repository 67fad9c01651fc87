package transglot;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.StringTokenizer;

/** Answers calls of methods, or traces a program. transglot.languages.wire has the protocol. */
public final class Driver extends Thread {
    private static final class TooMuchOutput extends Error {}

    private static final class Output extends ByteArrayOutputStream {
        @Override
        public void write(int value) {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public synchronized void write(byte[] bytes, int offset, int length) {
            if (size() + length > LONGEST_OUTPUT) {
                throw new TooMuchOutput();
            }
            super.write(bytes, offset, length);
        }
    }

    private static final class Input extends ByteArrayInputStream {
        private final boolean isMetered;

        Input(String word) {
            super(HexFormat.of().parseHex(word.substring(1)));
            isMetered = word.startsWith("m");
        }

        @Override
        public int read(byte[] bytes, int offset, int length) {
            return super.read(bytes, offset, isMetered ? Math.min(length, 1) : length);
        }

        @Override
        public int available() {
            return isMetered ? 0 : super.available();
        }

        int consumed() {
            return pos;
        }
    }

    private static final String SKIPPED = "\"end\":\"skipped\"";
    private static final int SCOUTING = -2;
    private static final int LONGEST_OUTPUT = 20000;
    private static final long STACK_BYTES = 8 << 20;
    private static final long SETUP_MILLISECONDS = 2000;
    private static final long BLOCKED_NANOSECONDS = 3_000_000_000L;
    private static final int LOOK_MILLISECONDS = 20;

    private final PrintStream answers = System.out;
    private final Output output = new Output();
    private final String[] calls = new String(System.in.readAllBytes(), UTF_8).split("\n");
    private final Class<?> program;
    private final String[] descriptions;
    private final String[] globals;
    private final Set<String> bareClasses = new HashSet<>();
    private final Map<String, byte[]> classFiles = new HashMap<>();

    private Input input = new Input("w");
    private ClassLoader loader;
    private Entry[] entries;
    private String[] firstValues;
    private boolean mayHaveChanged;
    private boolean isStep;
    private boolean scriptIsOver = true;
    private volatile long phase;
    private volatile long allowedMilliseconds = SETUP_MILLISECONDS;
    private boolean abandoned;

    private Driver(Class<?> program, String[] descriptions, String[] globals)
        throws IOException {
        super(null, null, "checked", STACK_BYTES);
        this.program = program;
        this.descriptions = descriptions;
        this.globals = globals;
        for (String description : descriptions) {
            String[] words = description.split(" ");
            if (words.length > 3) {
                bareClasses.add(words[1]);
            }
        }
    }

    /** Each of the globals is `Class#field`. */
    public static void serve(Class<?> program, String[] descriptions, String... globals)
        throws IOException, InterruptedException {
        Driver driver = new Driver(program, descriptions, globals);
        Probe.trace = null;
        System.setErr(new PrintStream(OutputStream.nullOutputStream()));
        driver.setDaemon(true);
        driver.start();
        driver.watchTime();
    }

    public static void trace(Class<?> program, String className) throws Throwable {
        Probe.reset(Long.MAX_VALUE);
        Probe.trace = System.err;
        try {
            Class<?> owner = Class.forName(className, true, program.getClassLoader());
            Method main = owner.getDeclaredMethod("main", String[].class);
            main.setAccessible(true);
            main.invoke(null, (Object) new String[0]);
        } catch (InvocationTargetException | ExceptionInInitializerError wrapper) {
            Probe.trace.print("\u001eraised " + describe(wrapper.getCause()) + "\n");
            throw wrapper.getCause();
        }
    }

    private void watchTime() throws InterruptedException {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long watched = -1, cpuAtStart = 0, lastCpu = 0, lastProgress = 0;
        for (join(LOOK_MILLISECONDS); isAlive(); join(LOOK_MILLISECONDS)) {
            long cpu = threads.getThreadCpuTime(getId()), now = System.nanoTime();
            if (watched != phase) {
                watched = phase;
                cpuAtStart = cpu;
            }
            if (cpu != lastCpu) {
                lastCpu = cpu;
                lastProgress = now;
            }
            if (cpu - cpuAtStart > allowedMilliseconds * 1_000_000
                || now - lastProgress > BLOCKED_NANOSECONDS) {
                answer("\"end\":\"time\"", true);
                return;
            }
        }
    }

    private synchronized void answer(String fields, boolean isLast) {
        if (!abandoned) {
            abandoned = isLast;
            answers.print("\u001e{" + fields + "}\n");
            answers.flush();
        }
    }

    private void allow(long milliseconds) {
        allowedMilliseconds = milliseconds;
        phase++;
    }

    @Override
    public void run() {
        for (String call : calls) {
            String fields;
            try {
                fields = call(call);
            } catch (Throwable error) {
                // Reflection itself refuses an object of another class.
                fields = isStep && error instanceof IllegalArgumentException
                    ? SKIPPED
                    : failure(error instanceof InvocationTargetException ? error.getCause() : error);
            }
            if (Probe.steps > Probe.stepLimit) {
                fields = "\"end\":\"steps\"";
            }
            scriptIsOver = !fields.startsWith("\"end\":\"returned") && !fields.startsWith("\"end\":\"raised");
            String probes = Probe.taken.toString().replace('{', '[').replace('}', ']');
            answer(fields + ",\"probes\":" + probes + ",\"steps\":" + Probe.steps + ",\"overflowed\":"
                    + Probe.overflowed + ",\"compared_boxes\":" + Probe.comparedBoxes + ",\"consumed\":"
                    + input.consumed() + ",\"stdout\":" + Values.write(output.toString(UTF_8)),
                false);
        }
    }

    private String call(String call) throws ReflectiveOperationException {
        StringTokenizer header = new StringTokenizer(call);
        long steps = Long.parseLong(header.nextToken());
        long milliseconds = Long.parseLong(header.nextToken());
        int times = Integer.parseInt(header.nextToken());
        int number = Integer.parseInt(header.nextToken());
        int slot = Integer.parseInt(header.nextToken());
        int fill = Integer.parseInt(header.nextToken());
        isStep = fill != -1;
        int count = Integer.parseInt(header.nextToken());
        System.setIn(input = new Input(header.nextToken()));
        String words = count == 0 ? "" : header.nextToken("\n");

        allow(SETUP_MILLISECONDS);
        Probe.reset(Long.MAX_VALUE);
        output.reset();
        System.setOut(new PrintStream(output, true, UTF_8));
        if (isStep && times == 0 && scriptIsOver) {
            return SKIPPED;
        }
        if (loader == null || (mayHaveChanged && times > 0)) {
            load();
        }
        if (times > 0) {
            Values.kept.clear();
        }
        mayHaveChanged = globals.length > 0;
        if (entries[number] == null) {
            entries[number] = new Entry(descriptions[number], loader);
        }
        if (firstValues == null) {
            firstValues = readGlobals();
        }
        output.reset();
        Probe.reset(steps);
        allow(milliseconds);
        Object[] arguments = {};
        Object result = null;
        for (int time = 0; time < Math.max(times, 1); time++) {
            try {
                arguments = readArguments(entries[number], count, new StringTokenizer(words));
            } catch (ReflectiveOperationException | RuntimeException notMade) {
                return SKIPPED;
            }
            result = entries[number].invoke(arguments);
        }
        if (slot == 0 && result instanceof java.util.Iterator<?> rest) {
            result = Values.drained(rest);
        }
        Values.kept.put(slot, result);
        if (fill == SCOUTING) {
            return "\"end\":\"returned\",\"result\":" + (result == null ? "null" : "0");
        }

        allow(SETUP_MILLISECONDS);
        StringJoiner written = new StringJoiner(",", "[", "]"), changed = new StringJoiner(",", "{", "}");
        for (int i = 0; i < count; i++) {
            written.add(Values.write(arguments[i]));
        }
        String[] after = readGlobals();
        // Of an object or a table, the written form may not show all.
        mayHaveChanged = !Arrays.equals(after, firstValues) || String.join("", after).contains("{\"");
        for (int i = 0; i < globals.length; i++) {
            if (!after[i].equals(firstValues[i])) {
                changed.add(Values.write(globals[i].split("#")[1]) + ":" + after[i]);
            }
        }
        return "\"end\":\"returned\",\"result\":" + Values.write(result) + ",\"arguments\":" + written
            + ",\"changed\":" + changed;
    }

    private static String failure(Throwable error) {
        if (error instanceof StackOverflowError) {
            return "\"end\":\"stack\"";
        }
        if (error instanceof OutOfMemoryError || error instanceof TooMuchOutput) {
            String what = error instanceof TooMuchOutput ? "output" : "memory";
            return "\"end\":\"exhausted\",\"error\":\"" + what + "\"";
        }
        return "\"end\":\"raised\",\"error\":" + Values.write(describe(error));
    }

    private static String describe(Throwable error) {
        String message = error.getMessage();
        String text = message == null ? "" : ": " + message.substring(0, Math.min(200, message.length()));
        return error.getClass().getSimpleName() + text;
    }

    private void load() {
        loader = new Loader(program.getClassLoader(), bareClasses, classFiles);
        entries = new Entry[descriptions.length];
        firstValues = null;
    }

    private static Object[] readArguments(Entry entry, int count, StringTokenizer words)
        throws ReflectiveOperationException {
        Object[] arguments = new Object[entry.types.size()];
        for (int i = 0; i < arguments.length; i++) {
            // Only `main` is called with fewer arguments than it declares.
            arguments[i] = i < count ? Values.read(entry.types.get(i), words) : new String[0];
        }
        return arguments;
    }

    private String[] readGlobals() throws ReflectiveOperationException {
        String[] values = new String[globals.length];
        for (int i = 0; i < globals.length; i++) {
            String[] place = globals[i].split("#");
            Field field = Class.forName(place[0], true, loader).getDeclaredField(place[1]);
            field.setAccessible(true);
            values[i] = Values.write(field.get(null));
        }
        return values;
    }
}
