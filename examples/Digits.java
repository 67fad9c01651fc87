public class Digits {
    /** Adds up the decimal digits of n. */
    static int digitSum(int n) {
        int total = 0;
        while (n > 0) {
            // Take the last digit off.
            total += n % 10;
            n /= 10;
        }
        return total;
    }
}
