package calc;

class Constant extends Expr {
    private final int number;

    Constant(int number) {
        this.number = number;
    }

    public int value() {
        return number;
    }

    public String toString() {
        return String.valueOf(number);
    }
}
