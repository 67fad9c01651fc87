"""Java's reserved words, and the standard classes that a snippet may use without importing them."""

_RESERVED = (
    "_ abstract assert boolean break byte case catch char class const continue default do double else enum "
    "extends false final finally float for goto if implements import instanceof int interface long native "
    "new null package private protected public return short static strictfp super switch synchronized this "
    "throw throws transient true try void volatile while"
)
RESERVED = frozenset(_RESERVED.split())

_CLASSES = {
    "java.lang": "ArithmeticException ArrayIndexOutOfBoundsException AssertionError Boolean "
    "Byte CharSequence Character "
    "Comparable Double Exception Float IllegalArgumentException IllegalStateException "
    "IndexOutOfBoundsException Integer Iterable Long Math NullPointerException Number NumberFormatException "
    "Object Override Runnable SuppressWarnings RuntimeException Short String "
    "StringBuffer StringBuilder System "
    "UnsupportedOperationException var",
    "java.io": "BufferedReader BufferedWriter IOException InputStreamReader OutputStreamWriter PrintWriter",
    "java.math": "BigDecimal BigInteger MathContext RoundingMode",
    "java.text": "DecimalFormat",
    "java.nio.charset": "StandardCharsets",
    "java.time": "DayOfWeek LocalDate",
    "java.time.temporal": "ChronoUnit",
    "java.util": "AbstractMap ArrayDeque ArrayList Arrays Base64 BitSet Collection Collections Comparator "
    "Deque DoubleSummaryStatistics EmptyStackException EnumMap EnumSet HashMap HashSet Hashtable "
    "IntSummaryStatistics Iterator LinkedHashMap LinkedHashSet LinkedList List ListIterator Locale "
    "LongSummaryStatistics Map NavigableMap NavigableSet NoSuchElementException Objects Optional "
    "OptionalDouble OptionalInt OptionalLong PriorityQueue Queue Random Scanner "
    "Set SortedMap SortedSet Stack StringJoiner StringTokenizer TreeMap TreeSet Vector",
    "java.util.concurrent": "ConcurrentHashMap CopyOnWriteArrayList",
    "java.util.concurrent.atomic": "AtomicBoolean AtomicInteger AtomicLong AtomicReference",
    "java.util.function": "BiConsumer BiFunction BiPredicate BinaryOperator BooleanSupplier Consumer "
    "DoubleBinaryOperator DoubleUnaryOperator Function IntBinaryOperator IntConsumer IntFunction "
    "IntPredicate IntSupplier IntUnaryOperator LongBinaryOperator LongUnaryOperator Predicate Supplier "
    "ToDoubleFunction ToIntFunction UnaryOperator",
    "java.util.regex": "Matcher Pattern",
    "java.util.stream": "Collectors DoubleStream IntStream LongStream Stream",
}

STANDARD_NAMES = {
    name: "" if package == "java.lang" else f"import {package}.{name};"
    for package, names in _CLASSES.items()
    for name in names.split()
}

TUPLE_RECORDS = {"Pair": 2, "Triple": 3, "Quadruple": 4, "Quintuple": 5, "Sextuple": 6, "Septuple": 7}
"""The helpers that stand for tuples, each with its size."""
