"""C++'s reserved words, and the header of each standard name."""

_RESERVED = (
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t "
    "class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit "
    "continue decltype default delete do double dynamic_cast else enum explicit export extern false float "
    "for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq "
    "private protected public register reinterpret_cast requires return short signed sizeof static "
    "static_assert static_cast struct switch template this thread_local throw true try typedef typeid "
    "typename union unsigned using virtual void volatile wchar_t while xor xor_eq "
    # Macros and a namespace of the standard headers are as good as reserved.
    "EOF NULL errno std CHAR_BIT INT_MAX INT_MIN LLONG_MAX LLONG_MIN LONG_MAX LONG_MIN UINT_MAX"
)
_MACROS = (
    "BIG_ENDIAN BOOL_MAX BUFSIZ BYTE_ORDER CHAR_MAX CHAR_MIN CHAR_WIDTH CLOCKS_PER_SEC DBL_EPSILON DBL_MAX "
    "DBL_MIN EACCES EAGAIN EBUSY EDOM EEXIST EINVAL EIO ENOENT ENOMEM EPERM ERANGE EXIT_FAILURE EXIT_SUCCESS "
    "FILENAME_MAX FLT_EPSILON FLT_MAX FLT_MIN HUGE_VAL INFINITY INT_WIDTH LINE_MAX LITTLE_ENDIAN LONG_BIT "
    "LONG_WIDTH MAXFLOAT MAX_INPUT M_E M_LN10 M_LN2 M_PI M_PI_2 M_PI_4 M_SQRT2 NAME_MAX NAN PATH_MAX "
    "RAND_MAX SEEK_CUR SEEK_END SEEK_SET SHRT_MAX SHRT_MIN SIZE_MAX SIZE_WIDTH TMP_MAX UCHAR_MAX ULLONG_MAX "
    "FALSE TRUE ULONG_MAX USHRT_MAX WORD_BIT offsetof stderr stdin stdout "
    + " ".join(f"INT{bits}_MAX INT{bits}_MIN UINT{bits}_MAX" for bits in (8, 16, 32, 64))
)
RESERVED = frozenset(_RESERVED.split())
MACROS = frozenset(_MACROS.split())
"""More of them, which a program in another language may well use as names."""
_C_LIBRARY = (
    "abort abs access acos asin atan atof atoi atol bcopy cbrt ceil clock close cos div drand48 erf exit "
    "exp fabs ffs floor fmod free gamma getchar hypot index isalnum isalpha isdigit islower isspace "
    "isupper j0 j1 jn kill labs link log log10 log2 malloc modf nan pause pipe pow printf puts qsort "
    "raise rand random read remainder remove rename rewind rindex round select signal sin sleep sqrt "
    "stdin stdout strcat strcmp strcpy strlen strstr sync system tan time times tolower toupper trunc "
    "wait write y0 y1 yn"
)
C_LIBRARY = frozenset(_C_LIBRARY.split())
"""The standard headers declare these outside any namespace, so no function or global can take them."""

_HEADERS = {
    "": "__builtin_clz __builtin_clzll __builtin_ctz __builtin_ctzll __builtin_popcount "
    "__builtin_popcountll const_cast dynamic_cast reinterpret_cast static_cast std",
    "algorithm": "__gcd all_of any_of binary_search clamp copy count count_if equal fill fill_n find "
    "find_if for_each is_sorted lower_bound max max_element merge min min_element next_permutation none_of "
    "make_heap nth_element pop_heap prev_permutation push_heap remove remove_if replace reverse rotate "
    "mismatch set_difference set_intersection set_union sort stable_sort transform unique upper_bound",
    "array": "array",
    "bit": "bit_width countl_zero countr_zero popcount",
    "bitset": "bitset",
    "charconv": "chars_format from_chars to_chars",
    "cassert": "assert",
    "cctype": "isalnum isalpha isdigit islower ispunct isspace isupper tolower toupper",
    "cfloat": "DBL_MAX DBL_MIN FLT_MAX FLT_MIN",
    "climits": "CHAR_BIT CHAR_MAX CHAR_MIN INT_MAX INT_MIN LLONG_MAX LLONG_MIN LONG_MAX LONG_MIN UINT_MAX "
    "ULLONG_MAX",
    "cmath": "INFINITY M_E M_PI abs acos asin atan atan2 cbrt ceil cos exp fabs floor fmax fmin fmod hypot "
    "log log10 log2 pow powl round sin sqrt sqrtl tan trunc",
    "cstddef": "NULL size_t",
    "cstdint": "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t",
    "cstdio": "EOF getchar printf putchar puts scanf snprintf sprintf",
    "cstdlib": "atoi calloc exit free labs llabs malloc qsort rand srand strtod",
    "cstring": "memcpy memset strcat strcmp strcpy strlen",
    "deque": "deque",
    "functional": "function greater less",
    "initializer_list": "initializer_list",
    "iomanip": "setfill setprecision setw",
    "iostream": "cerr cin cout endl fixed",
    "iterator": "advance back_inserter begin distance end istream_iterator next prev ssize",
    "limits": "numeric_limits",
    "list": "list",
    "map": "map multimap",
    "memory": "make_shared make_unique shared_ptr unique_ptr",
    "numbers": "numbers",
    "numeric": "accumulate gcd iota lcm partial_sum",
    "optional": "nullopt optional",
    "queue": "priority_queue queue",
    "ranges": "subrange views",
    "regex": "regex regex_match regex_replace regex_search smatch sregex_iterator sregex_token_iterator",
    "set": "multiset set",
    "sstream": "istringstream ostringstream stringstream",
    "stack": "stack",
    "stdexcept": "domain_error exception invalid_argument logic_error out_of_range overflow_error "
    "range_error runtime_error",
    "string": "getline stod stoi stol stoll string to_string",
    "string_view": "string_view",
    "tuple": "get make_tuple tie tuple",
    "type_traits": "common_type_t is_convertible_v remove_cvref_t type_identity_t",
    "unordered_map": "unordered_map",
    "unordered_set": "unordered_set",
    "utility": "forward make_pair move pair swap",
    "variant": "variant",
    "vector": "vector",
}

STANDARD_NAMES = {
    name: f"#include <{header}>" if header else ""
    for header, names in _HEADERS.items()
    for name in names.split()
}
USING_STD = "using namespace std;"
