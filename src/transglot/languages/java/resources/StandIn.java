package transglot;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.OutputStream;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.Writer;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.List;
import java.util.StringTokenizer;

/** The functions and streams of transglot.languages.stand_ins. */
final class StandIn implements InvocationHandler {
    private static final class Stream extends OutputStream {
        private boolean isInLine;

        @Override
        public void write(int value) {
            System.out.print(isInLine ? "" : "> ");
            System.out.write(value);
            isInLine = value != '\n';
        }
    }

    private static final class Unbuffered extends Writer {
        private final PrintStream stream = new PrintStream(new Stream(), true, UTF_8);

        @Override
        public void write(char[] text, int offset, int length) {
            stream.print(new String(text, offset, length));
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    }

    final int seed;
    private final char kind;
    private final Type type;

    private StandIn(char kind, int seed, Type type) {
        this.kind = kind;
        this.seed = seed;
        this.type = type;
    }

    static Object of(String word, Type type) {
        Class<?> raw = Values.rawClass(type);
        if (word.startsWith("o")) {
            boolean takesBytes = raw.isAssignableFrom(PrintStream.class);
            return takesBytes ? new PrintStream(new Stream(), true, UTF_8) : new PrintWriter(new Unbuffered());
        }
        var handler = new StandIn(word.charAt(0), Integer.parseInt(word.substring(1)), type);
        return Proxy.newProxyInstance(raw.getClassLoader(), new Class<?>[] {raw}, handler);
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] given) throws Throwable {
        Object[] arguments = given == null ? new Object[0] : given;
        if (method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }
        if (method.getDeclaringClass() == Object.class) {
            return arguments.length > 0 ? proxy == arguments[0] : method.invoke(this);
        }
        return Values.read(resultType(method), new StringTokenizer(answer(arguments)));
    }

    /** As a word of the wire. */
    private String answer(Object[] arguments) {
        if (kind == 'l' || kind == 'd') {
            double gap = number(arguments[seed % 2]) - number(arguments[1 - seed % 2]);
            int size = (int) (Math.signum(gap) * Math.ceil(Math.min(100, Math.abs(gap))));
            return kind == 'd' ? "i" + size : gap < 0 ? "b1" : "b0";
        }
        double total = 0;
        for (int i = 0; i < arguments.length; i++) {
            total += (i + 1) * number(arguments[i]);
        }
        long whole = (Math.abs(total) < 1e18 ? (long) total : 0) + seed;
        if (kind == 'v') {
            System.out.print("called with " + Math.floorMod(whole, 1009) + "\n");
        }
        return switch (kind) {
            case 'b' -> whole % 3 != 0 ? "b1" : "b0";
            case 'i' -> "i" + Math.floorMod(whole, 19);
            case 'f' -> "f" + (total / 2 + seed);
            case 's' -> "s733" + Math.floorMod(whole, 7);
            default -> "n";
        };
    }

    private static double number(Object value) {
        if (value instanceof CharSequence || value instanceof Character) {
            return value.toString().codePoints().sum();
        }
        return value instanceof Number number ? number.doubleValue() : Boolean.TRUE.equals(value) ? 1 : 0;
    }

    private Type resultType(Method method) {
        if (method.getGenericReturnType() instanceof TypeVariable<?> variable && type instanceof ParameterizedType) {
            return Values.argument(type, Math.max(0, List.of(Values.rawClass(type).getTypeParameters()).indexOf(variable)));
        }
        return method.getReturnType();
    }
}
