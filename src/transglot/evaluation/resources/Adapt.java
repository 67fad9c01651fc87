package transglot.evaluation;

import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedList;
import java.util.List;
import java.util.Vector;

/** Hands a script's argument to a candidate that declares it as another kind of sequence or integer. */
public final class Adapt {
    private Adapt() {}

    /** A copy of the value in the first of the classes, with its elements in the second, and so on. */
    public static Object lend(Object value, Class<?>... classes) {
        Class<?> wanted = classes[0];
        if (classes.length == 1) {
            return scalar(value, wanted);
        }
        Class<?>[] inner = Arrays.copyOfRange(classes, 1, classes.length);
        List<Object> items = new ArrayList<>();
        for (int i = 0; i < length(value); i++) {
            items.add(lend(get(value, i), inner));
        }
        if (!wanted.isArray()) {
            return wanted == Vector.class ? new Vector<>(items) : wanted == LinkedList.class ? new LinkedList<>(items) : items;
        }
        Object array = Array.newInstance(wanted.getComponentType(), items.size());
        for (int i = 0; i < items.size(); i++) {
            Array.set(array, i, items.get(i));
        }
        return array;
    }

    /** Lets the script see what the candidate did to a lent sequence, unless it changed the length. */
    @SuppressWarnings("unchecked")
    public static void giveBack(Object lent, Object original) {
        if (!isSequence(lent) || length(lent) != length(original)) {
            return;
        }
        for (int i = 0; i < length(original); i++) {
            Object item = get(lent, i);
            Object old = get(original, i);
            if (isSequence(old)) {
                giveBack(item, old);
                continue;
            }
            // A sum kept in a long array may not fit the script's ints, and need not.
            Object value = old instanceof Integer ? (Object) ((Number) item).intValue() : scalar(item, old.getClass());
            if (original instanceof List) {
                ((List<Object>) original).set(i, value);
            } else {
                Array.set(original, i, value);
            }
        }
    }

    private static Object scalar(Object value, Class<?> wanted) {
        if (wanted == int.class || wanted == Integer.class) {
            return Math.toIntExact(((Number) value).longValue());
        }
        if (wanted == long.class || wanted == Long.class) {
            return ((Number) value).longValue();
        }
        return value;
    }

    private static boolean isSequence(Object value) {
        return value instanceof List || (value != null && value.getClass().isArray());
    }

    private static int length(Object sequence) {
        return sequence instanceof List<?> list ? list.size() : Array.getLength(sequence);
    }

    private static Object get(Object sequence, int index) {
        return sequence instanceof List<?> list ? list.get(index) : Array.get(sequence, index);
    }
}
