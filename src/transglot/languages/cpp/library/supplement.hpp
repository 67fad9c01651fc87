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
