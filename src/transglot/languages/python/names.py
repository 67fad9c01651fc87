"""Python's reserved words, and the standard names that a snippet may use without importing them."""

import builtins
import keyword

RESERVED = frozenset(keyword.kwlist)

_MODULES = (
    "bisect builtins cmath collections copy ctypes datetime decimal fractions functools heapq itertools "
    "json math operator "
    "os random re statistics string sys time typing"
)
_MEMBERS = {
    "bisect": "bisect_left bisect_right insort insort_left insort_right",
    "collections": "Counter OrderedDict defaultdict deque namedtuple",
    "copy": "deepcopy",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "functools": "cache cmp_to_key lru_cache partial reduce",
    "heapq": "heapify heappop heappush heappushpop heapreplace nlargest nsmallest",
    "itertools": "accumulate chain combinations combinations_with_replacement groupby islice pairwise "
    "permutations product zip_longest",
    "math": "acos asin atan atan2 ceil comb cos exp fabs factorial floor gcd hypot inf isqrt lcm log log10 "
    "log2 pi prod sin sqrt tan trunc",
    "operator": "itemgetter xor",
    "queue": "PriorityQueue Queue",
    "random": "randint",
    "string": "ascii_lowercase ascii_uppercase",
    "sys": "maxsize stdin stdout",
    "typing": "Any Callable Dict Iterable Iterator List Optional Sequence Set Tuple Union",
}

LIMIT_SETTERS = ("setrecursionlimit", "set_int_max_str_digits")

STANDARD_NAMES = {
    **{name: "" for name in dir(builtins) if name != "_"},
    **{module: f"import {module}" for module in _MODULES.split()},
    **{name: f"from {module} import {name}" for module, names in _MEMBERS.items() for name in names.split()},
}
