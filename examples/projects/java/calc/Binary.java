package calc;

class Binary extends Expr {
    private final char symbol;
    private final Expr left, right;

    Binary(char symbol, Expr left, Expr right) {
        this.symbol = symbol;
        this.left = left;
        this.right = right;
    }

    public int value() {
        return switch (symbol) {
            case '+' -> left.value() + right.value();
            case '-' -> left.value() - right.value();
            case '*' -> left.value() * right.value();
            default -> left.value() / right.value();
        };
    }

    public String toString() {
        return "(" + left + " " + symbol + " " + right + ")";
    }
}
