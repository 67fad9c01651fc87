package text;

public final class Strings {
    private Strings() {}

    public static String padded(String text, int width) {
        return text + " ".repeat(Math.max(0, width - text.length()));
    }
}
