package transglot.driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;

/**
 * Runs many programs in one JVM, each with its own class loader and standard streams.
 *
 * <p>The arguments are the limits of each job: CPU seconds, seconds on the clock, and bytes of output. A line
 * of stdin is a job: its class path, main class, stdin and arguments, in Base64 and separated by spaces. Each
 * job gets a line of stdout: ending, exit code, CPU seconds, and stdout and stderr in Base64. After a job that
 * leaves a trace the JVM halts, and the caller starts another for the rest. An empty line is answered with a
 * prompt, unless the heap has grown too large to be kept. Jobs share the classes of the JVM's own class path.
 */
public final class RunBatch implements Runnable {
    private static final PrintStream REPORTS = System.out;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final long STACK_BYTES = 64 << 20;
    private static final long LARGEST_KEPT_HEAP = 128 << 20;
    private static final int LOOK_MILLISECONDS = 20;

    private static double cpuLimit;
    private static double wallLimit;
    private static int outputLimit;
    private static volatile RunBatch current;

    private final String[] fields;
    private final Output stdout = new Output();
    private final Output stderr = new Output();
    private final ThreadGroup group = new ThreadGroup("main");
    private final Map<Thread, Long> cpuNanoseconds = new HashMap<>();
    private volatile int exitCode;
    private volatile boolean flooded;
    private boolean reported;

    private RunBatch(String line) {
        fields = line.split(" ", -1);
    }

    public static void main(String[] limits) throws IOException, InterruptedException {
        cpuLimit = Double.parseDouble(limits[0]);
        wallLimit = Double.parseDouble(limits[1]);
        outputLimit = Integer.parseInt(limits[2]);
        Runtime.getRuntime().addShutdownHook(new Thread() {
            @Override
            public void run() {
                // The job called System.exit, and its exit code is the JVM's.
                current.report("EXITED", "jvm");
            }
        });
        BufferedReader jobs = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        Properties properties = (Properties) System.getProperties().clone();
        Locale locale = Locale.getDefault();
        for (String line; (line = jobs.readLine()) != null; ) {
            if (line.isEmpty()) {
                if (Runtime.getRuntime().totalMemory() > LARGEST_KEPT_HEAP) {
                    break;
                }
                REPORTS.print('\4');
                REPORTS.flush();
                continue;
            }
            current = new RunBatch(line);
            current.report(current.watch(), String.valueOf(current.exitCode));
            if (current.group.activeCount() > 0 || new File(".").list().length > 0) {
                break;
            }
            System.setProperties((Properties) properties.clone());
            Locale.setDefault(locale);
        }
        Runtime.getRuntime().halt(0);
    }

    /** Starts the job, and returns its ending once its threads are done or it passes a limit. */
    private String watch() throws InterruptedException {
        System.setIn(new ByteArrayInputStream(Base64.getDecoder().decode(fields[2])));
        System.setOut(new PrintStream(stdout, false, UTF_8));
        System.setErr(new PrintStream(stderr, false, UTF_8));
        long started = System.nanoTime();
        new Thread(group, this, "main", STACK_BYTES).start();
        while (true) {
            Thread busy = null;
            Thread[] threads = new Thread[group.activeCount() + 16];
            for (Thread thread : Arrays.copyOf(threads, group.enumerate(threads))) {
                noteCpu(thread);
                busy = thread.isDaemon() ? busy : thread;
            }
            if (flooded) {
                return "OUTPUT";
            }
            if (cpuSeconds() > cpuLimit || (System.nanoTime() - started) / 1e9 > wallLimit) {
                return "TIMEOUT";
            }
            if (busy == null) {
                return "EXITED";
            }
            busy.join(LOOK_MILLISECONDS);
        }
    }

    @Override
    public void run() {
        try {
            String[] folders = text(0).split(File.pathSeparator);
            URL[] classPath = new URL[folders.length];
            for (int i = 0; i < folders.length; i++) {
                classPath[i] = new File(folders[i]).toURI().toURL();
            }
            String[] arguments = new String[fields.length - 3];
            for (int i = 0; i < arguments.length; i++) {
                arguments[i] = text(i + 3);
            }
            ClassLoader loader = new URLClassLoader(classPath, ClassLoader.getSystemClassLoader());
            Thread.currentThread().setContextClassLoader(loader);
            Method main = loader.loadClass(text(1)).getMethod("main", String[].class);
            main.setAccessible(true);
            main.invoke(null, (Object) arguments);
        } catch (Throwable error) {
            exitCode = 1;
            System.err.print("Exception in thread \"main\" ");
            (error instanceof InvocationTargetException ? error.getCause() : error).printStackTrace();
        }
        noteCpu(Thread.currentThread());
    }

    private String text(int field) {
        return new String(Base64.getDecoder().decode(fields[field]), UTF_8);
    }

    private synchronized void noteCpu(Thread thread) {
        long used = THREADS.getThreadCpuTime(thread.getId());
        if (used > 0) {
            cpuNanoseconds.put(thread, used);
        }
    }

    private synchronized double cpuSeconds() {
        long total = 0;
        for (long used : cpuNanoseconds.values()) {
            total += used;
        }
        return total / 1e9;
    }

    private synchronized void report(String ending, String code) {
        if (!reported) {
            reported = true;
            String cpu = String.valueOf(cpuSeconds());
            List<String> parts = List.of(flooded ? "OUTPUT" : ending, code, cpu, stdout.base64(), stderr.base64());
            REPORTS.println(String.join(" ", parts));
        }
    }

    private final class Output extends ByteArrayOutputStream {
        @Override
        public void write(int value) {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public synchronized void write(byte[] bytes, int offset, int length) {
            int room = outputLimit - size();
            super.write(bytes, offset, Math.min(length, room));
            if (length > room) {
                flooded = true;
            }
        }

        String base64() {
            return Base64.getEncoder().encodeToString(toByteArray());
        }
    }
}
