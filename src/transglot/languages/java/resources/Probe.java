package transglot;

import java.io.PrintStream;
import java.util.BitSet;

/** What a probed function calls, to tell which way it went and whether its arithmetic wrapped around. */
public final class Probe {
    /** An error rather than an exception, so that the function's own handlers leave it alone. */
    static final class TooManySteps extends Error {
        TooManySteps() {
            super(null, null, false, false);
        }
    }

    static final BitSet taken = new BitSet();
    static long steps;
    static long stepLimit = Long.MAX_VALUE;
    static boolean overflowed;
    static boolean comparedBoxes;
    private static Object left;
    /** Set for a whole program, which may end at any point. */
    static PrintStream trace;

    private Probe() {}

    static void reset(long limit) {
        taken.clear();
        steps = 0;
        stepLimit = limit;
        overflowed = comparedBoxes = false;
    }

    public static boolean hit(int probe) {
        if (trace != null && !taken.get(probe)) {
            trace.print("\u001e" + probe + "\n");
        }
        taken.set(probe);
        if (++steps > stepLimit) {
            throw new TooManySteps();
        }
        return true;
    }

    private static int narrow(long exact) {
        overflowed |= exact != (int) exact;
        return (int) exact;
    }

    /** A wrapped result is off by a multiple of 2^64, and an estimate in doubles by far less. */
    private static long compare(long wrapped, double estimate) {
        overflowed |= Math.abs(estimate - wrapped) > 0x1p60;
        return wrapped;
    }

    // `a == b` becomes `left(a) == right(b)`. Overloading keeps numbers from being boxed.
    public static <T> T left(T a) { left = a; return a; }
    public static int left(int a) { left = null; return a; }
    public static long left(long a) { left = null; return a; }
    public static float left(float a) { left = null; return a; }
    public static double left(double a) { left = null; return a; }
    public static boolean left(boolean a) { left = null; return a; }
    public static int right(int b) { return b; }
    public static long right(long b) { return b; }
    public static float right(float b) { return b; }
    public static double right(double b) { return b; }
    public static boolean right(boolean b) { return b; }

    public static <T> T right(T b) {
        comparedBoxes |= (b instanceof Integer || b instanceof Long) && b != left && b.equals(left);
        return b;
    }

    // `a + b` becomes `add(a, b)`. Overloading picks the types as the operator would.
    public static int add(int a, int b) { return narrow((long) a + b); }
    public static long add(long a, long b) { return compare(a + b, (double) a + b); }
    public static float add(float a, float b) { return a + b; }
    public static double add(double a, double b) { return a + b; }
    public static int subtract(int a, int b) { return narrow((long) a - b); }
    public static long subtract(long a, long b) { return compare(a - b, (double) a - b); }
    public static float subtract(float a, float b) { return a - b; }
    public static double subtract(double a, double b) { return a - b; }
    public static int multiply(int a, int b) { return narrow((long) a * b); }
    public static long multiply(long a, long b) { return compare(a * b, (double) a * b); }
    public static float multiply(float a, float b) { return a * b; }
    public static double multiply(double a, double b) { return a * b; }
    public static String add(String a, String b) { return a + b; }
    public static String add(String a, Object b) { return a + b; }
    public static String add(Object a, String b) { return a + b; }

    // `a += b` becomes `a += addOperand(a, b)`, which keeps the assignment's own narrowing.
    public static int addOperand(int a, int b) { add(a, b); return b; }
    public static long addOperand(long a, long b) { add(a, b); return b; }
    public static float addOperand(float a, float b) { return b; }
    public static double addOperand(double a, double b) { return b; }
    public static int subtractOperand(int a, int b) { subtract(a, b); return b; }
    public static long subtractOperand(long a, long b) { subtract(a, b); return b; }
    public static float subtractOperand(float a, float b) { return b; }
    public static double subtractOperand(double a, double b) { return b; }
    public static int multiplyOperand(int a, int b) { multiply(a, b); return b; }
    public static long multiplyOperand(long a, long b) { multiply(a, b); return b; }
    public static float multiplyOperand(float a, float b) { return b; }
    public static double multiplyOperand(double a, double b) { return b; }
    public static Object addOperand(String a, Object b) { return b; }
}
