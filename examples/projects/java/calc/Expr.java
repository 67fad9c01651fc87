package calc;

/** A node of a formula. */
public abstract class Expr {
    public abstract int value();

    public Expr negated() {
        return new Binary('-', new Constant(0), this);
    }
}
