// Parts of the standard library that the targets lack. A program is given those that it calls.

//: integer_length
/** The length of the integer that the text starts with, space and sign included. */
int integer_length(const std::string& text, int base) {
    int at = 0;
    while (at < text.size() && isspace(text[at])) at++;
    if (at < text.size() && (text[at] == '-' || text[at] == '+')) at++;
    if (base == 0 || base == 16) {
        if (text.compare(at, 2, "0x") == 0 || text.compare(at, 2, "0X") == 0) {
            if (at + 2 < text.size() && isxdigit(text[at + 2])) {
                at += 2;
                base = 16;
            }
        }
    }
    if (base == 0) base = text.compare(at, 1, "0") == 0 ? 8 : 10;
    std::string digits = std::string("0123456789abcdefghijklmnopqrstuvwxyz").substr(0, base);
    int end = at;
    while (end < text.size() && digits.find(char(tolower(text[end]))) != std::string::npos) end++;
    return end == at ? 0 : end;
}

//: leading_integer leading_unsigned
// wraps
/** The digits that the text starts with, after any space and sign, or `largest` if they are more. */
unsigned long long leading_magnitude(const std::string& text, int base, unsigned long long largest) {
    int at = 0;
    while (at < text.size() && isspace(text[at])) at++;
    if (at < text.size() && (text[at] == '-' || text[at] == '+')) at++;
    if ((base == 0 || base == 16) && (text.compare(at, 2, "0x") == 0 || text.compare(at, 2, "0X") == 0)) {
        at += 2;
        base = 16;
    }
    if (base == 0) base = text.compare(at, 1, "0") == 0 ? 8 : 10;
    std::string digits = std::string("0123456789abcdefghijklmnopqrstuvwxyz").substr(0, base);
    unsigned long long value = 0;
    for (; at < text.size(); at++) {
        int digit = digits.find(char(tolower(text[at])));
        if (digit < 0) break;
        if (value > (largest - digit) / base) return largest;
        value = value * base + digit;
    }
    return value;
}

/** As C's `strtol`. */
long long leading_integer(const std::string& text, int base) {
    bool is_negative = std::regex_search(text, std::regex("^\\s*-"));
    unsigned long long magnitude = leading_magnitude(text, base, 9223372036854775807ULL + is_negative);
    return is_negative ? -magnitude : magnitude;
}

/** As C's `strtoul`. */
unsigned long long leading_unsigned(const std::string& text, int base) {
    unsigned long long magnitude = leading_magnitude(text, base, ULLONG_MAX);
    return std::regex_search(text, std::regex("^\\s*-")) && magnitude != ULLONG_MAX ? -magnitude : magnitude;
}

//: log_gamma
/** The logarithm of the gamma function's magnitude, by Stirling's series. */
double log_gamma(double x) {
    if (x <= 0 && x == floor(x)) return INFINITY;
    if (x == 1 || x == 2) return 0;
    if (x < 0) return log(M_PI / fabs(sin(M_PI * fmod(x, 2)))) - log_gamma(1 - x);
    double product = 1;
    for (; x < 16; x++) product *= x;
    double z = 1 / (x * x);
    double series = (1.0 / 12 - z * (1.0 / 360 - z * (1.0 / 1260 - z * (1.0 / 1680 - z / 1188)))) / x;
    return (x - 0.5) * log(x) - x + log(2 * M_PI) / 2 + series - log(product);
}

//: make_heap push_heap pop_heap
template <class T>
void rise(std::vector<T>& items, int at, int top) {
    for (; at > top && items[(at - 1) / 2] < items[at]; at = (at - 1) / 2) std::swap(items[at], items[(at - 1) / 2]);
}

/** The item goes down to a leaf and then up again, which leaves the heap as GCC's library does. */
template <class T>
void sink(std::vector<T>& items, int top, int count) {
    int at = top;
    for (int child = 2 * at + 1; child < count; child = 2 * at + 1) {
        if (child + 1 < count && !(items[child + 1] < items[child])) child++;
        std::swap(items[at], items[child]);
        at = child;
    }
    rise(items, at, top);
}

template <class T>
void make_heap(std::vector<T>& items) {
    for (int top = int(items.size()) / 2 - 1; top >= 0; top--) sink(items, top, items.size());
}

template <class T>
void push_heap(std::vector<T>& items) {
    rise(items, int(items.size()) - 1, 0);
}

template <class T>
void pop_heap(std::vector<T>& items) {
    std::swap(items[0], items[items.size() - 1]);
    sink(items, 0, int(items.size()) - 1);
}

//: list

/** A ring of nodes, one of which marks the end. */
template <class T>
class LinkedList {
    ListNode<T>* mark;
    int count = 0;

    void link(ListNode<T>* node, ListNode<T>* next) {
        node->previous = next->previous;
        node->next = next;
        next->previous->next = node;
        next->previous = node;
        count++;
    }

    void unlink(ListNode<T>* node) {
        node->previous->next = node->next;
        node->next->previous = node->previous;
        count--;
    }

public:
    typedef ListPosition<T> iterator;
    typedef ListPosition<T> const_iterator;
    typedef T value_type;

    LinkedList() : mark(new ListNode<T>()) { clear(); }
    LinkedList(const LinkedList& other) : LinkedList() {
        for (ListNode<T>* node = other.mark->next; node != other.mark; node = node->next) push_back(node->value);
    }

    int size() const { return count; }
    bool empty() const { return count == 0; }
    iterator begin() const { return iterator(mark->next); }
    iterator end() const { return iterator(mark); }
    T& front() { return mark->next->value; }
    T& back() { return mark->previous->value; }
    void push_front(const T& value) { insert(begin(), value); }
    void push_back(const T& value) { insert(end(), value); }
    void pop_front() { unlink(mark->next); }
    void pop_back() { unlink(mark->previous); }

    void clear() {
        mark->previous = mark;
        mark->next = mark;
        count = 0;
    }

    iterator insert(const iterator& at, const T& value) {
        ListNode<T>* node = new ListNode<T>();
        node->value = value;
        link(node, at.node);
        return iterator(node);
    }

    iterator erase(const iterator& at) {
        unlink(at.node);
        return iterator(at.node->next);
    }

    void splice(const iterator& at, LinkedList& other, const iterator& moved) {
        if (at.node != moved.node) {
            other.unlink(moved.node);
            link(moved.node, at.node);
        }
    }
};

template <class T>
struct ListNode {
    T value;
    ListNode* previous;
    ListNode* next;
};

template <class T>
struct ListPosition {
    ListNode<T>* node;

    explicit ListPosition(ListNode<T>* node = nullptr) : node(node) {}
    T& operator*() const { return node->value; }
    bool operator==(const ListPosition& other) const { return node == other.node; }
    ListPosition& operator++() {
        node = node->next;
        return *this;
    }
    ListPosition& operator--() {
        node = node->previous;
        return *this;
    }
};

//: thrown_text__
struct ThrownText : std::exception {
    std::string value;
    explicit ThrownText(const std::string& value) : value(value) {}
};

//: thrown_number__
struct ThrownNumber : std::exception {
    int value;
    explicit ThrownNumber(int value) : value(value) {}
};

//: mt19937
// wraps
/** The Mersenne Twister, which gives the standard's numbers for a seed. */
class Twister {
    std::vector<unsigned> words;
    int position = 0;

public:
    explicit Twister(unsigned start = 5489) { seed(start); }

    void seed(unsigned start) {
        words.assign(624, start);
        for (int i = 1; i < 624; i++) words[i] = 1812433253u * (words[i - 1] ^ (words[i - 1] >> 30)) + i;
        position = 0;
    }

    unsigned long long operator()() {
        int at = position;
        position = (at + 1) % 624;
        unsigned joined = (words[at] & 0x80000000u) | (words[position] & 0x7FFFFFFFu);
        unsigned value = words[(at + 397) % 624] ^ (joined >> 1) ^ (joined % 2 == 1 ? 0x9908B0DFu : 0u);
        words[at] = value;
        value ^= value >> 11;
        value ^= (value << 7) & 0x9D2C5680u;
        value ^= (value << 15) & 0xEFC60000u;
        return value ^ (value >> 18);
    }
};

//: uniform_int_distribution
// wraps
/** It draws as GCC's library does. */
class UniformIntegers {
    int low, high;

public:
    UniformIntegers(int low, int high) : low(low), high(high) {}

    int operator()(std::mt19937& engine) {
        unsigned long long count = (long long) high - low + 1;
        unsigned long long product = engine() * count;
        while (product % 4294967296ULL < (4294967296ULL - count) % count) product = engine() * count;
        return low + (long long) (product >> 32);
    }
};

//: uniform_real_distribution
/** It draws as GCC's library does. */
class UniformReals {
    double low, high;

public:
    UniformReals(double low = 0, double high = 1) : low(low), high(high) {}

    double operator()(std::mt19937& engine) {
        double sum = engine();
        sum += engine() * 4294967296.0;
        return std::min(sum / 4294967296.0 / 4294967296.0, 1 - DBL_EPSILON / 2) * (high - low) + low;
    }
};

//: random_device
/** Seeded by the clock, so not fit for secrets. */
class RandomDevice {
    std::mt19937 engine;

public:
    RandomDevice() { engine.seed(clock_now__()); }
    unsigned operator()() { return engine(); }
};

//: rand srand
// wraps
std::vector<unsigned> random_words;
int random_position = 0;

/** The generator of the GNU C library. */
int next_random() {
    int at = random_position;
    random_position = (at + 1) % 31;
    random_words[(at + 3) % 31] += random_words[at];
    return random_words[(at + 3) % 31] >> 1;
}

void srand(unsigned seed) {
    random_words.assign(31, seed == 0 ? 1 : seed);
    for (int i = 1; i < 31; i++) {
        long long word = 16807LL * (int) random_words[i - 1] % 2147483647;
        random_words[i] = word < 0 ? word + 2147483647 : word;
    }
    random_position = 0;
    for (int i = 0; i < 310; i++) next_random();
}

int rand() {
    if (random_words.empty()) srand(1);
    return next_random();
}

//: Duration__
/** A span of time, counted in whole units of so many nanoseconds. */
struct Duration {
    long long ticks, unit;
    Duration(long long ticks, long long unit) : ticks(ticks), unit(unit) {}
    long long count() const { return ticks; }
    Duration in_units(long long other) const { return Duration(ticks * unit / other, other); }
};

//: TimePoint__
struct TimePoint {
    long long nanoseconds;
    explicit TimePoint(long long nanoseconds) : nanoseconds(nanoseconds) {}
    Duration__ time_since_epoch() const { return Duration__(nanoseconds, 1); }
    Duration__ operator-(const TimePoint& other) const { return Duration__(nanoseconds - other.nanoseconds, 1); }
};
