package transglot;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintStream;
import java.io.PrintWriter;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.math.BigInteger;
import java.util.*;

/** Values to and from the forms of transglot.languages.wire. */
final class Values {
    private static final int MOST_ITEMS = 5000;
    private static final int LONGEST_TEXT = 20000;
    /** For a declared interface, the first of these that implements it is made. They keep the order given. */
    private static final Class<?>[] COLLECTIONS = {
        ArrayList.class, LinkedList.class, LinkedHashSet.class, TreeSet.class};
    private static final Class<?>[] MAPS = {LinkedHashMap.class, TreeMap.class};

    private static final int MOST_IN_A_FIELD = 256;
    private static final int DEEPEST = 60;
    private static final int ITEMS_PER_OBJECT = 8;
    private static final String HUGE = "{\"opaque\":\"a huge value\"}";

    static final Map<Integer, Object> kept = new HashMap<>();

    private final List<Object> around = new ArrayList<>();
    private final StringBuilder json = new StringBuilder();
    private int items;

    static Object read(Type type, StringTokenizer words) throws ReflectiveOperationException {
        return read(type, words.nextToken(), words);
    }

    @SuppressWarnings("unchecked")
    private static Object read(Type type, String word, StringTokenizer words)
        throws ReflectiveOperationException {
        Class<?> raw = rawClass(type);
        String text = word.substring(1);
        if (raw == Optional.class) {
            return Optional.ofNullable(read(argument(type, 0), word, words));
        }
        switch (word.charAt(0)) {
            case 'n':
                return null;
            case 'r':
                return kept.get(Integer.valueOf(text));
            case 'c':
                return StandIn.of(text, type);
            case 'b':
                return text.equals("1");
            case 'i':
                return integer(raw, new BigInteger(text));
            case 'f':
                double real = Double.parseDouble(text);
                return raw == float.class || raw == Float.class ? (Object) (float) real : (Object) real;
            case 's':
                return string(raw, new String(HexFormat.of().parseHex(text), UTF_8));
            default:
        }
        int count = Integer.parseInt(text);
        if (raw.isArray()) {
            Type item = type instanceof GenericArrayType array ? array.getGenericComponentType()
                                                               : raw.getComponentType();
            Object array = Array.newInstance(raw.getComponentType(), count);
            for (int i = 0; i < count; i++) {
                Array.set(array, i, read(item, words));
            }
            return array;
        }
        if (Map.Entry.class.isAssignableFrom(raw)) {
            return new AbstractMap.SimpleEntry<>(
                read(argument(type, 0), words), read(argument(type, 1), words));
        }
        if (raw.isRecord() && type instanceof ParameterizedType) {
            Object[] fields = new Object[count];
            for (int i = 0; i < count; i++) {
                fields[i] = read(argument(type, i), words);
            }
            var constructor = raw.getDeclaredConstructors()[0];
            constructor.setAccessible(true);
            return constructor.newInstance(fields);
        }
        if (word.charAt(0) == 'm') {
            Map<Object, Object> map = (Map<Object, Object>) make(type, MAPS);
            for (int i = 0; i < count; i++) {
                map.put(read(argument(type, 0), words), read(argument(type, 1), words));
            }
            return map;
        }
        Collection<Object> collection = (Collection<Object>) make(type, COLLECTIONS);
        for (int i = 0; i < count; i++) {
            collection.add(read(argument(type, 0), words));
        }
        return collection;
    }

    private static Object integer(Class<?> raw, BigInteger value) {
        if (raw == BigInteger.class)
            return value;
        if (raw == byte.class || raw == Byte.class)
            return value.byteValue();
        if (raw == short.class || raw == Short.class)
            return value.shortValue();
        if (raw == long.class || raw == Long.class || value.bitLength() > 31)
            return value.longValue();
        return value.intValue();
    }

    private static Object string(Class<?> raw, String value) {
        if (raw == char.class || raw == Character.class)
            return value.charAt(0);
        if (raw == StringBuilder.class)
            return new StringBuilder(value);
        if (raw == StringBuffer.class)
            return new StringBuffer(value);
        // Not interned, so that comparing with == fails as it would on computed text.
        return value;
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    private static Object make(Type type, Class<?>[] usual) throws ReflectiveOperationException {
        Class<?> declared = rawClass(type);
        if (declared == EnumSet.class || declared == EnumMap.class) {
            Class constants = rawClass(argument(type, 0));
            return declared == EnumSet.class ? EnumSet.noneOf(constants) : new EnumMap(constants);
        }
        for (Class<?> each : usual) {
            if (declared.isAssignableFrom(each)) {
                return each.getConstructor().newInstance();
            }
        }
        return declared.getConstructor().newInstance();
    }

    static Class<?> rawClass(Type type) {
        if (type instanceof Class<?> plain)
            return plain;
        if (type instanceof ParameterizedType generic)
            return rawClass(generic.getRawType());
        if (type instanceof GenericArrayType array)
            return rawClass(array.getGenericComponentType()).arrayType();
        if (type instanceof java.lang.reflect.TypeVariable<?> variable)
            return rawClass(variable.getBounds()[0]);
        return Object.class;
    }

    static Type argument(Type type, int index) {
        Type argument = type instanceof ParameterizedType generic ? generic.getActualTypeArguments()[index]
                                                                  : Object.class;
        return argument instanceof WildcardType wildcard ? wildcard.getUpperBounds()[0] : argument;
    }

    /** One that never ends gives more items than are written. */
    static List<Object> drained(Iterator<?> rest) {
        List<Object> items = new ArrayList<>();
        while (items.size() <= MOST_ITEMS && rest.hasNext()) {
            items.add(rest.next());
        }
        return items;
    }

    static String write(Object value) {
        Values writer = new Values();
        writer.add(value);
        return writer.items > MOST_ITEMS ? HUGE : writer.json.toString();
    }

    private void add(Object value) {
        if (++items > MOST_ITEMS) {
            return;
        }
        if (value instanceof Enum<?> constant) {
            json.append("{\"enum\":");
            addText(constant.name());
            json.append(",\"number\":" + constant.ordinal() + "}");
        } else if (value instanceof Proxy && Proxy.getInvocationHandler(value) instanceof StandIn function) {
            json.append(function.seed);
        } else if (value instanceof PrintStream || value instanceof PrintWriter) {
            json.append("null");
        } else if (value != null && isUsers(value.getClass()) && !isLibraryContainer(value)) {
            addObject(value);
        } else if (value instanceof Float single) {
            json.append(single.doubleValue());
        } else if (value instanceof BigInteger big && big.bitLength() > 10000) {
            items += MOST_ITEMS;
        } else if (value == null || value instanceof Boolean || value instanceof Number) {
            json.append(value);
        } else if (value instanceof CharSequence || value instanceof Character) {
            addText(value.toString());
        } else if (value instanceof Optional<?> optional) {
            add(optional.orElse(null));
        } else if (value instanceof Map.Entry<?, ?> entry) {
            addAll("[", Arrays.asList(entry.getKey(), entry.getValue()), "]");
        } else if (value instanceof Map<?, ?> map) {
            addAll("{\"map\":[", map.entrySet(), "]}");
        } else if (value instanceof Set || value instanceof PriorityQueue) {
            addAll("{\"set\":[", (Collection<?>) value, "]}");
        } else if (value instanceof Collection<?> collection) {
            addAll("[", collection, "]");
        } else if (value.getClass().isArray()) {
            List<Object> first = new ArrayList<>();
            for (int i = 0; i < Array.getLength(value) && i <= MOST_ITEMS; i++) {
                first.add(Array.get(value, i));
            }
            addAll("[", first, "]");
        } else {
            json.append("{\"opaque\":");
            addText(value.getClass().isSynthetic() ? "a function" : value.getClass().getSimpleName());
            json.append('}');
        }
    }

    private static boolean isUsers(Class<?> type) {
        return type.getClassLoader() instanceof Loader && !type.isArray() && !type.isSynthetic();
    }

    /** As in `class Bag extends ArrayList`, whose items are in no field of its own. */
    private static boolean isLibraryContainer(Object value) {
        Class<?> base = value.getClass();
        while (isUsers(base)) {
            base = base.getSuperclass();
        }
        boolean isContainer = Collection.class.isAssignableFrom(base) || Map.class.isAssignableFrom(base);
        return isContainer && !Modifier.isAbstract(base.getModifiers());
    }

    private void addObject(Object object) {
        for (int distance = 1; distance <= around.size(); distance++) {
            if (around.get(around.size() - distance) == object) {
                json.append("{\"cycle\":" + distance + "}");
                return;
            }
        }
        items += around.size() < DEEPEST ? ITEMS_PER_OBJECT : MOST_ITEMS;
        Map<String, Object> fields = new LinkedHashMap<>();
        collectFields(object, object.getClass(), fields);
        if (object instanceof Throwable error && !fields.containsKey("message") && !fields.containsKey("_message")) {
            fields.put("message", Objects.toString(error.getMessage(), ""));
        }
        // The other languages have a tuple for it, whose items are written whole.
        boolean isTuple = object instanceof Record && fields.containsKey("first") && fields.containsKey("second");
        around.add(object);
        json.append("{\"fields\":{");
        String separator = "";
        for (var field : fields.entrySet()) {
            json.append(separator);
            separator = ",";
            addText(field.getKey());
            json.append(':');
            if (!isTuple && sizeOf(field.getValue()) > MOST_IN_A_FIELD) {
                json.append(HUGE);
            } else {
                add(field.getValue());
            }
        }
        json.append("},\"class\":");
        addText(object.getClass().getSimpleName());
        json.append('}');
        around.remove(around.size() - 1);
    }

    private static void collectFields(Object object, Class<?> type, Map<String, Object> fields) {
        if (!isUsers(type)) {
            return;
        }
        collectFields(object, type.getSuperclass(), fields);
        for (Field field : type.getDeclaredFields()) {
            int modifiers = field.getModifiers();
            if (!Modifier.isStatic(modifiers) && !field.isSynthetic()) {
                boolean isHidden = (Modifier.isPrivate(modifiers) || Modifier.isProtected(modifiers)) && !type.isRecord();
                field.setAccessible(true);
                try {
                    fields.put((isHidden ? "_" : "") + field.getName(), field.get(object));
                } catch (IllegalAccessException error) {
                    throw new IllegalStateException(error);
                }
            }
        }
    }

    private static int sizeOf(Object value) {
        if (value == null || isUsers(value.getClass())) {
            return 0;
        }
        if (value.getClass().isArray()) {
            return Array.getLength(value);
        }
        return value instanceof Collection<?> items ? items.size() : value instanceof Map<?, ?> map ? map.size() : 0;
    }

    private void addAll(String opening, Iterable<?> values, String closing) {
        json.append(opening);
        String separator = "";
        for (Iterator<?> each = values.iterator(); each.hasNext() && items <= MOST_ITEMS; separator = ",") {
            json.append(separator);
            add(each.next());
        }
        json.append(closing);
    }

    private void addText(String text) {
        if (text.length() > LONGEST_TEXT) {
            items += MOST_ITEMS;
            return;
        }
        json.append('"');
        for (char unit : text.toCharArray()) {
            if (unit < ' ' || unit > '~' || unit == '"' || unit == '\\') {
                json.append("\\u").append(HexFormat.of().toHexDigits(unit));
            } else {
                json.append(unit);
            }
        }
        json.append('"');
    }
}
