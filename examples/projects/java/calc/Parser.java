package calc;

public class Parser {
    private final String text;
    private int at;

    public Parser(String text) {
        this.text = text;
    }

    public Expr parse() {
        Expr sum = product();
        while (isAt('+') || isAt('-')) {
            char symbol = text.charAt(at++);
            sum = new Binary(symbol, sum, product());
        }
        return sum;
    }

    private Expr product() {
        Expr product = atom();
        while (isAt('*') || isAt('/')) {
            product = new Binary(text.charAt(at++), product, atom());
        }
        return product;
    }

    private Expr atom() {
        if (at >= text.length()) {
            throw new IllegalArgumentException("it ends too soon");
        }
        char first = text.charAt(at++);
        if (first == '(') {
            Expr inside = parse();
            at++;
            return inside;
        }
        return first == '-' ? atom().negated() : new Constant(first - '0');
    }

    private boolean isAt(char symbol) {
        return at < text.length() && text.charAt(at) == symbol;
    }
}
