import calc.Expr;
import calc.Parser;
import text.*;

public class Main {
    public static void main(String[] args) {
        for (String line : new String[] {"1+2*3", "(8-2)/-4", "2*"}) {
            try {
                Expr tree = new Parser(line).parse();
                System.out.println(Strings.padded(line, 10) + tree + " = " + tree.value());
            } catch (IllegalArgumentException error) {
                System.out.println(Strings.padded(line, 10) + error.getMessage());
            }
        }
    }
}
