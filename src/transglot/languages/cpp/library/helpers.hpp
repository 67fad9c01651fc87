// Functions that a translation into C++ carries when it needs them. Two blank lines part them.


// The standard class adds words of its own to a message.
struct FileError : std::ios::failure {
    std::string message;
    explicit FileError(const std::string& message) : failure(message), message(message) {}
    const char* what() const noexcept override { return message.c_str(); }
};


// The console or a text to read from. Its copies read on from the same place.
struct TextReader {
    TextReader(std::istream& console = std::cin) : stream(&console, [](auto*) {}) {}
    explicit TextReader(const std::string& text) : stream(std::make_shared<std::istringstream>(text)) {}
    operator std::istream&() const { return *stream; }

    std::shared_ptr<std::istream> stream;
};


// The console or a file to write to.
struct TextWriter {
    TextWriter(std::ostream& console = std::cout) : stream(&console, [](auto*) {}) {}
    TextWriter(const std::string& path, bool appends)
        : stream(std::make_shared<std::ofstream>(path, appends ? std::ios::app : std::ios::out)) {
        if (!*stream) throw std::ios::failure("cannot write " + path);
    }

    std::shared_ptr<std::ostream> stream;
};


std::string read_until(std::istream& in, char mark) {
    std::string text;
    std::getline(in, text, mark);
    if (mark == '\n' && text.ends_with('\r')) text.pop_back();
    return text;
}


std::string read_rest(std::istream& in) {
    std::string text(std::istreambuf_iterator<char>(in), {});
    std::erase(text, '\r');
    return text;
}


std::string read_file(const std::string& path) {
    std::ifstream file(path);
    if (!file) throw std::ios::failure("cannot read " + path);
    return read_rest(file);
}


bool has_more(std::istream& in) {
    return in.peek() != EOF;
}


// The first character that is no space. Nothing is taken.
int peek_word(std::istream& in) {
    std::string space;
    while (std::isspace(in.peek())) space += in.get();
    const int first = in.peek();
    while (first != EOF && !space.empty() && in.rdbuf()->sputbackc(space.back()) != EOF) space.pop_back();
    return first;
}


bool has_word(std::istream& in) {
    return peek_word(in) != EOF;
}


bool has_number(std::istream& in) {
    return std::string_view("0123456789+-.").find(peek_word(in)) != std::string_view::npos;
}


std::string read_word(std::istream& in) {
    std::string word;
    if (!(in >> word)) throw std::range_error("no more words");
    return word;
}


std::string read_line(std::istream& in) {
    if (!has_more(in)) throw std::range_error("no more lines");
    return read_until(in, '\n');
}


// With its ending, and empty only at the end.
std::string read_whole_line(std::istream& in) {
    const std::string line = read_until(in, '\n');
    return in.eof() ? line : line + '\n';
}


std::vector<std::string> read_whole_lines(std::istream& in) {
    std::vector<std::string> lines;
    while (has_more(in)) lines.push_back(read_whole_line(in));
    return lines;
}


long long nanoseconds() {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}


// A map that keeps its entries in the order in which they came.
template <typename K, typename V, typename Hashing = void>
class InsertionMap {
public:
    using key_type = K;
    using mapped_type = V;

    InsertionMap() = default;
    InsertionMap(std::initializer_list<std::pair<K, V>> given) {
        for (const auto& [key, value] : given) (*this)[key] = value;
    }
    template <typename Iterator>
    InsertionMap(Iterator first, Iterator last) {
        for (; first != last; ++first) (*this)[first->first] = first->second;
    }
    InsertionMap(const InsertionMap& other) : InsertionMap(other.begin(), other.end()) {}
    InsertionMap(InsertionMap&&) = default;
    InsertionMap& operator=(InsertionMap other) {
        entries.swap(other.entries);
        places.swap(other.places);
        return *this;
    }
    auto try_emplace(const K& key, V value = V()) {
        auto [place, is_new] = places.try_emplace(key);
        if (is_new) place->second = entries.emplace(entries.end(), key, std::move(value));
        return std::pair(place->second, is_new);
    }
    bool erase(const K& key) {
        if (!contains(key)) return false;
        entries.erase(places.extract(key).mapped());
        return true;
    }
    V& operator[](const K& key) { return try_emplace(key).first->second; }
    V& at(const K& key) { return places.at(key)->second; }
    const V& at(const K& key) const { return places.at(key)->second; }
    bool contains(const K& key) const { return places.contains(key); }
    bool empty() const { return entries.empty(); }
    std::size_t size() const { return entries.size(); }
    void clear() { *this = {}; }
    auto begin() { return entries.begin(); }
    auto end() { return entries.end(); }
    auto begin() const { return entries.begin(); }
    auto end() const { return entries.end(); }
    bool operator==(const InsertionMap& other) const {
        const auto is_shared = [&](const auto& entry) {
            return other.contains(entry.first) && other.at(entry.first) == entry.second;
        };
        return size() == other.size() && std::all_of(begin(), end(), is_shared);
    }

private:
    using Place = typename std::list<std::pair<K, V>>::iterator;
    std::list<std::pair<K, V>> entries;
    std::conditional_t<std::is_void_v<Hashing>, std::map<K, Place>, std::unordered_map<K, Place, Hashing>> places;
};


// A set that keeps its items in the order in which they came.
template <typename T, typename Hashing = void>
class InsertionSet {
public:
    using key_type = T;
    using value_type = T;

    InsertionSet() = default;
    InsertionSet(std::initializer_list<T> given) { insert(given.begin(), given.end()); }
    template <typename Iterator>
    InsertionSet(Iterator first, Iterator last) { insert(first, last); }
    auto insert(const T& item) { return items.try_emplace(item); }
    template <typename Iterator>
    void insert(Iterator first, Iterator last) {
        for (; first != last; ++first) insert(*first);
    }
    bool erase(const T& item) { return items.erase(item); }
    bool contains(const T& item) const { return items.contains(item); }
    bool empty() const { return items.empty(); }
    std::size_t size() const { return items.size(); }
    void clear() { items.clear(); }
    auto begin() const { return std::views::keys(items).begin(); }
    auto end() const { return std::views::keys(items).end(); }
    bool operator==(const InsertionSet&) const = default;

private:
    InsertionMap<T, bool, Hashing> items;
};


template <typename T>
T non_zero(T divisor) {
    if (divisor == 0) throw std::domain_error("division by zero");
    return divisor;
}


template <typename Items>
Items&& non_empty(Items&& items) {
    if (items.empty()) throw std::out_of_range("there are no items");
    return std::forward<Items>(items);
}


double require_finite(double value) {
    if (!std::isfinite(value)) throw std::invalid_argument("math domain error");
    return value;
}


int require_found(long long index) {
    if (index < 0) throw std::invalid_argument("not found");
    return index;
}


// A negative index counts from the end.
int from_start(int index, int length) {
    return index < 0 ? index + length : index;
}


// Cuts off the fraction. Values out of range give the nearest limit, and NaN gives zero.
template <typename T>
T saturate(double value) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value)) return 0;
    return value >= Limits::max() ? Limits::max() : value <= Limits::min() ? Limits::min() : static_cast<T>(value);
}


// Rounds towards minus infinity.
template <typename A, typename B>
std::common_type_t<A, B> floor_div(A a, B b) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}


// The remainder with the sign of the divisor.
template <typename A, typename B>
std::common_type_t<A, B> floor_mod(A a, B b) {
    return a % b != 0 && (a < 0) != (b < 0) ? a % b + b : a % b;
}


// The remainder with the sign of the divisor.
double floor_fmod(double a, double b) {
    const double remainder = std::fmod(a, b);
    return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}


long long checked_integer(double value) {
    if (!(std::abs(value) < 0x1p63)) throw std::overflow_error("integer overflow");
    return static_cast<long long>(value);
}


long long checked_add(long long a, long long b) {
    if (__builtin_add_overflow(a, b, &a)) throw std::overflow_error("integer overflow");
    return a;
}


long long checked_sub(long long a, long long b) {
    if (__builtin_sub_overflow(a, b, &a)) throw std::overflow_error("integer overflow");
    return a;
}


long long checked_mul(long long a, long long b) {
    if (__builtin_mul_overflow(a, b, &a)) throw std::overflow_error("integer overflow");
    return a;
}


long long checked_abs(long long value) {
    return value < 0 ? checked_sub(0, value) : value;
}


long long checked_shift(long long value, long long distance) {
    if (distance < 0) throw std::invalid_argument("negative shift count");
    if (value != 0 && distance > 62) throw std::overflow_error("integer overflow");
    return value == 0 ? 0 : checked_mul(value, 1LL << distance);
}


long long checked_lcm(long long a, long long b) {
    return a == 0 ? 0 : checked_abs(checked_mul(a / std::gcd(a, b), b));
}


long long power(long long base, long long exponent) {
    if (exponent < 0) throw std::domain_error("negative exponent");
    const long long half = exponent < 2 ? 1 : power(base, exponent / 2);
    return checked_mul(checked_mul(half, half), exponent % 2 == 0 ? 1 : base);
}


long long inverse_mod(long long value, long long modulus) {
    if (std::gcd(value, modulus) != 1) throw std::invalid_argument("no such power");
    value = floor_mod(value, modulus);
    return value <= 1 ? value : modulus - (__int128(inverse_mod(modulus, value)) * modulus - 1) / value;
}


long long power_mod(long long base, long long exponent, long long modulus) {
    if (modulus == 0) throw std::invalid_argument("no such power");
    if (exponent < 0) return power_mod(inverse_mod(base, std::abs(modulus)), -exponent, modulus);
    __int128 result = 1;
    for (__int128 square = base % modulus; exponent > 0; exponent /= 2) {
        if (exponent % 2 == 1) result = result * square % modulus;
        square = square * square % modulus;
    }
    return floor_mod(static_cast<long long>(result), modulus);
}


long long integer_sqrt(long long n) {
    if (n < 0) throw std::invalid_argument("root of a negative number");
    long long root = std::sqrt(n);
    while (root > 0 && root > n / root) root--;
    while (root + 1 <= n / (root + 1)) root++;
    return root;
}


long long factorial(long long n) {
    if (n < 0) throw std::invalid_argument("factorial of a negative number");
    long long product = 1;
    for (long long i = 2; i <= n; i++) product = checked_mul(product, i);
    return product;
}


long long combination_count(long long n, long long k) {
    if (n < 0 || k < 0) throw std::invalid_argument("a negative count");
    long long count = k <= n;
    for (long long i = 1; i <= std::min(k, n - k); i++) {
        const long long common = std::gcd(count, i);
        count = checked_mul(count / common, (n - i + 1) / (i / common));
    }
    return count;
}


// One number in a format of printf that takes a precision.
std::string formatted(const char* format, int digits, double value) {
    if (std::isnan(value)) return "nan";
    std::string text(std::snprintf(nullptr, 0, format, digits, value), ' ');
    std::snprintf(text.data(), text.size() + 1, format, digits, value);
    return text;
}


double round_digits(double value, int digits) {
    if (digits < 0) return std::nearbyint(value / std::pow(10, -digits)) * std::pow(10, -digits);
    return std::strtod(formatted("%.*f", digits, value).c_str(), nullptr);
}


// With the fewest digits that identify it.
template <typename T>
std::string fewest_digits(T value, std::chars_format format) {
    char text[400];
    return std::string(text, std::to_chars(text, text + sizeof text, value, format).ptr);
}


// As in 0.1, 5.0 and 1e+16.
std::string shortest(double value) {
    if (std::isnan(value)) return "nan";
    if (value != 0 && (std::abs(value) < 1e-4 || std::abs(value) >= 1e16)) {
        return fewest_digits(value, std::chars_format::scientific);
    }
    return fewest_digits(value, std::chars_format::fixed) + (value == std::floor(value) ? ".0" : "");
}


// As in 0.1, 5.0 and 1.0E7.
template <typename T>
std::string shortest_capital(T value) {
    if (!std::isfinite(value)) return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    if (value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e7)) {
        return fewest_digits(value, std::chars_format::fixed) + (value == std::floor(value) ? ".0" : "");
    }
    const std::string text = fewest_digits(value, std::chars_format::scientific);
    const std::string digits = text.substr(0, text.find('e'));
    const std::string exponent = std::to_string(std::stoi(text.substr(digits.size() + 1)));
    return digits + (digits.find('.') == std::string::npos ? ".0E" : "E") + exponent;
}


// With so many decimals. A value that reads as a tie, such as 0.125 or 1.005, rounds away from zero.
std::string fixed_half_up(double value, int digits) {
    if (!std::isfinite(value)) return shortest_capital(value);
    const std::string text = fewest_digits(value, std::chars_format::fixed);
    const bool is_tie = text.back() == '5' && text.find('.') == text.size() - digits - 2;
    return formatted("%.*f", digits, is_tie ? std::nextafter(value, 2 * value) : value);
}


template <typename T>
std::string digits_in_base(T value, int base) {
    char text[70];
    return std::string(text, std::to_chars(text, text + sizeof text, value, base).ptr);
}


// With commas between thousands.
std::string grouped(std::string text) {
    for (int at = std::ssize(text) - 3; at > (text[0] == '-'); at -= 3) text.insert(at, ",");
    return text;
}


// All of the text must be the number, with no space or prefix. One that does not fit throws TooLarge.
template <typename T = long long, typename TooLarge = std::out_of_range>
T parse_integer(const std::string& text, int base) {
    const char* first = text.data() + (text.starts_with('+') && !text.starts_with("+-"));
    const char* last = text.data() + text.size();
    if (first == last || base < 2 || base > 36) throw std::invalid_argument("not a number: " + text);
    T value = 0;
    const auto [end, error] = std::from_chars(first, last, value, base);
    if (end != last) throw std::invalid_argument("not a number: " + text);
    if (error != std::errc()) throw TooLarge("number out of range: " + text);
    return value;
}


// All of the text must be a decimal number. An underscore may stand between two digits.
double parse_double(const std::string& text) {
    const auto is_digit = [&](std::size_t at) { return at < text.size() && text[at] >= '0' && text[at] <= '9'; };
    std::string word;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] != '_' || !is_digit(at - 1) || !is_digit(at + 1)) word += text[at];
    }
    char* end;
    const double value = std::strtod(word.c_str(), &end);
    const std::size_t used = end - word.c_str();
    const bool has_more = word.find_first_not_of(" \t\n\r\f\v", used) != std::string::npos;
    if (used == 0 || has_more || word.find_first_of("xX(") != std::string::npos) {
        throw std::invalid_argument("not a number: " + text);
    }
    return value;
}


int digit_value(char digit) {
    if (!std::isdigit(digit)) throw std::invalid_argument("not a digit");
    return digit - '0';
}


template <typename Items>
std::string list_text(const Items& items) {
    std::ostringstream text;
    for (const auto& item : items) text << (text.tellp() > 0 ? ", " : "") << item * 1;
    return "[" + text.str() + "]";
}


std::string with_char(std::string text, int index, char replacement) {
    text.at(index) = replacement;
    return text;
}


std::string repeated(const std::string& text, int times) {
    std::string all;
    for (int i = 0; i < times; i++) all += text;
    return all;
}


// Of occurrences that do not overlap.
int count_occurrences(const std::string& text, const std::string& part) {
    int count = 0;
    for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + part.size() + part.empty())) count++;
    return count;
}


std::string replaced(std::string text, const std::string& old_part, const std::string& new_part) {
    for (auto at = text.find(old_part); at != std::string::npos; at = text.find(old_part, at)) {
        text.replace(at, old_part.size(), new_part);
        at += new_part.size() + old_part.empty();
    }
    return text;
}


std::string to_upper(std::string text) {
    for (char& ch : text) ch = std::toupper(static_cast<unsigned char>(ch));
    return text;
}


std::string to_lower(std::string text) {
    for (char& ch : text) ch = std::tolower(static_cast<unsigned char>(ch));
    return text;
}


std::string swap_case(std::string text) {
    for (char& ch : text) ch = std::isupper(ch) ? std::tolower(ch) : std::toupper(ch);
    return text;
}


std::string title_case(std::string text) {
    bool in_word = false;
    for (char& ch : text) {
        ch = in_word ? std::tolower(ch) : std::toupper(ch);
        in_word = std::isalpha(ch);
    }
    return text;
}


std::string in_quotes(const std::string& text) {
    const std::string mark = text.find('\'') != std::string::npos && text.find('"') == std::string::npos ? "\"" : "'";
    return mark + replaced(replaced(replaced(replaced(text, "\\", "\\\\"), "\n", "\\n"), "\t", "\\t"), mark, "\\" + mark) + mark;
}


std::string strip_left(std::string text, const std::string& characters) {
    return text.erase(0, text.find_first_not_of(characters));
}


std::string strip_right(std::string text, const std::string& characters) {
    return text.erase(text.find_last_not_of(characters) + 1);
}


std::string strip(const std::string& text) {
    return strip_left(strip_right(text, " \t\n\r\v\f"), " \t\n\r\v\f");
}


std::string pad_left(const std::string& text, int width, char fill) {
    return std::string(std::max<int>(width - std::ssize(text), 0), fill) + text;
}


std::string pad_right(const std::string& text, int width, char fill) {
    return text + std::string(std::max<int>(width - std::ssize(text), 0), fill);
}


// An integer of any size. Division cuts towards zero, and shifts and bits act as on two's complement.
class BigInt {
public:
    BigInt() = default;
    template <std::integral T>
    BigInt(T value) : negative(value < 0) {
        for (auto rest = negative ? 0ULL - value : 0ULL + value; rest > 0; rest /= BASE) digits.push_back(rest % BASE);
    }
    explicit BigInt(double value) : BigInt(formatted("%.*f", 0, std::trunc(value))) {}
    explicit BigInt(const std::string& given, int base = 10) {
        const std::string text = strip(given);
        const bool has_sign = text.starts_with('-') || text.starts_with('+');
        if (text.size() == has_sign) throw std::invalid_argument("not a number: " + text);
        for (char digit : text.substr(has_sign)) *this = *this * base + std::stoi(std::string(1, digit), nullptr, base);
        if (text[0] == '-') *this = -*this;
    }

    template <typename T>
    T to() const {
        T value = 0;
        for (int i = std::ssize(digits) - 1; i >= 0; i--) value = value * BASE + (negative ? -digits[i] : digits[i]);
        if constexpr (std::is_integral_v<T>) {
            if (*this != value) throw std::overflow_error("integer overflow");
        }
        return value;
    }
    template <typename T>
    T low_bits() const {
        unsigned long long value = 0;
        for (int i = std::ssize(digits) - 1; i >= 0; i--) value = value * BASE + digits[i];
        return static_cast<T>(negative ? -value : value);
    }
    std::string text() const {
        std::string all = negative ? "-" : digits.empty() ? "0" : "";
        for (int i = std::ssize(digits) - 1; i >= 0; i--) {
            all += std::to_string(digits[i] + (i + 1 < std::ssize(digits) ? BASE : 0)).substr(i + 1 < std::ssize(digits));
        }
        return all;
    }
    std::string text(int base) const {
        std::string all;
        for (BigInt rest = abs(); rest != 0 || all.empty(); rest /= base) {
            all += "0123456789abcdefghijklmnopqrstuvwxyz"[(rest % base).to<int>()];
        }
        return (negative ? "-" : "") + std::string(all.rbegin(), all.rend());
    }
    BigInt abs() const { return negative ? -*this : *this; }
    BigInt pow(long long exponent) const {
        if (exponent < 0) throw std::domain_error("negative exponent");
        const BigInt half = exponent < 2 ? BigInt(1) : pow(exponent / 2);
        return exponent % 2 == 0 ? half * half : half * half * *this;
    }
    BigInt pow(const BigInt& exponent, const BigInt& modulus) const {
        if (exponent < 0) throw std::domain_error("negative exponent");
        const BigInt half = exponent < 2 ? BigInt(1) : pow(exponent / 2, modulus);
        return floor_mod(exponent % 2 == 0 ? half * half : half * half * *this, modulus);
    }
    BigInt gcd(const BigInt& other) const { return other == 0 ? abs() : other.gcd(*this % other); }
    BigInt sqrt() const {
        if (negative) throw std::invalid_argument("root of a negative number");
        BigInt root = *this;
        for (BigInt next = (root + 1) / 2; next < root; next = (root + *this / root) / 2) root = next;
        return root;
    }
    // The product of so many numbers, from this one downwards.
    BigInt falling(const BigInt& count) const {
        if (negative || count < 0) throw std::invalid_argument("a negative count");
        BigInt product = 1;
        for (BigInt i = 0; i < count; i += 1) product *= *this - i;
        return product;
    }

    bool operator==(const BigInt&) const = default;
    friend std::strong_ordering operator<=>(const BigInt& a, const BigInt& b) {
        if (a.negative != b.negative) return b.negative <=> a.negative;
        return (a.negative ? b.order_by_size(a) : a.order_by_size(b)) <=> 0;
    }
    friend BigInt operator-(BigInt a) { return a.settled(!a.negative); }
    friend BigInt operator~(const BigInt& a) { return -a - 1; }
    friend BigInt operator+(BigInt a, const BigInt& b) {
        if (a.order_by_size(b) < 0) return b + a;
        a.digits.push_back(0);
        a.add(b, a.negative == b.negative ? 1 : -1, 0);
        return a.settled(a.negative);
    }
    friend BigInt operator-(const BigInt& a, const BigInt& b) { return a + -b; }
    friend BigInt operator*(const BigInt& a, const BigInt& b) {
        if (a.digits.size() < b.digits.size()) return b * a;
        BigInt product;
        product.digits.resize(a.digits.size() + b.digits.size());
        for (int i = 0; i < std::ssize(b.digits); i++) product.add(a, b.digits[i], i);
        return product.settled(a.negative != b.negative);
    }
    friend BigInt operator/(BigInt a, const BigInt& b) {
        if (b == 0) throw std::domain_error("division by zero");
        const int lowest = std::max<int>(std::ssize(b.digits) - 3, 0);
        BigInt quotient;
        quotient.digits.resize(a.digits.size());
        a.digits.push_back(0);
        for (int i = std::ssize(quotient.digits) - std::ssize(b.digits); i >= 0; i--) {
            long long digit = a.leading(lowest + i) / b.leading(lowest) + 1;
            for (a.add(b, -digit, i); a.digits.back() < 0; a.add(b, 1, i)) digit--;
            a.digits.pop_back();
            quotient.digits[i] = digit;
        }
        return quotient.settled(a.negative != b.negative);
    }
    friend BigInt operator%(const BigInt& a, const BigInt& b) { return a - a / b * b; }
    friend BigInt operator<<(const BigInt& a, long long distance) { return a * BigInt(2).pow(distance); }
    friend BigInt operator>>(const BigInt& a, long long distance) { return floor_div(a, BigInt(2).pow(distance)); }
    friend BigInt operator&(const BigInt& a, const BigInt& b) {
        if (a == 0 || b == -1) return a;
        if (b == 0 || a == -1) return b;
        const BigInt chunk = 1 << 29;
        return (a >> 29 & b >> 29) * chunk + (floor_mod(a, chunk).to<int>() & floor_mod(b, chunk).to<int>());
    }
    friend BigInt operator|(const BigInt& a, const BigInt& b) { return a + b - (a & b); }
    friend BigInt operator^(const BigInt& a, const BigInt& b) { return a + b - (a & b) * 2; }
    friend std::ostream& operator<<(std::ostream& out, const BigInt& a) { return out << a.text(); }
    BigInt& operator+=(const BigInt& b) { return *this = *this + b; }
    BigInt& operator-=(const BigInt& b) { return *this = *this - b; }
    BigInt& operator*=(const BigInt& b) { return *this = *this * b; }
    BigInt& operator/=(const BigInt& b) { return *this = *this / b; }
    BigInt& operator%=(const BigInt& b) { return *this = *this % b; }
    BigInt& operator&=(const BigInt& b) { return *this = *this & b; }
    BigInt& operator|=(const BigInt& b) { return *this = *this | b; }
    BigInt& operator^=(const BigInt& b) { return *this = *this ^ b; }
    BigInt& operator<<=(long long distance) { return *this = *this << distance; }
    BigInt& operator>>=(long long distance) { return *this = *this >> distance; }

private:
    static constexpr long long BASE = 1'000'000'000;

    int order_by_size(const BigInt& other) const {
        int order = std::ssize(digits) - std::ssize(other.digits);
        for (int i = std::ssize(digits) - 1; i >= 0 && order == 0; i--) order = digits[i] - other.digits[i];
        return order;
    }
    // Adds a multiple of the other's digits, from a place on. The highest digit takes what is left over.
    void add(const BigInt& other, long long factor, int place) {
        const long long *from = other.digits.data(), *end = from + other.digits.size();
        long long carry = 0, *last = &digits.back();
        for (long long* digit = digits.data() + place; digit < last && (from < end || carry != 0); digit++) {
            carry += *digit + (from < end ? *from++ * factor : 0);
            *digit = (carry % BASE + BASE) % BASE;
            carry = (carry - *digit) / BASE;
        }
        *last += carry;
    }
    // Moves out the number, with this sign and no zeros in front.
    BigInt settled(bool is_negative) {
        while (!digits.empty() && digits.back() == 0) digits.pop_back();
        negative = is_negative && !digits.empty();
        return std::move(*this);
    }
    // About the number without its digits below that one.
    double leading(int place) const {
        double value = 0;
        for (int i = std::ssize(digits) - 1; i >= place; i--) value = value * BASE + digits[i];
        return value;
    }

    bool negative = false;
    std::vector<long long> digits;  // the least significant first
};


// A negative zero is below zero, and NaN above all.
int compare_floats(double a, double b) {
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) - std::isnan(b);
    return a == b ? std::signbit(b) - std::signbit(a) : a < b ? -1 : 1;
}


template <typename Wanted, typename Given>
Wanted exactly(const Given& value) {
    if constexpr (std::is_same_v<Wanted, Given>) return value;
    throw std::logic_error("a value of another type");
}


std::vector<std::string> split_first(const std::string& text, const std::string& separator, int most) {
    if (separator.empty()) throw std::invalid_argument("empty separator");
    std::vector<std::string> parts;
    std::size_t start = 0;
    for (std::size_t end; most-- != 0 && (end = text.find(separator, start)) != std::string::npos;) {
        parts.push_back(text.substr(start, end - start));
        start = end + separator.size();
    }
    parts.push_back(text.substr(start));
    return parts;
}


// The zeros go after a sign.
std::string pad_zeros(std::string text, int width) {
    return text.insert(text.starts_with('-') || text.starts_with('+'), std::max<int>(width - std::ssize(text), 0), '0');
}


std::vector<std::string> split(const std::string& text, const std::string& separator) {
    if (separator.empty()) throw std::invalid_argument("empty separator");
    std::vector<std::string> parts;
    std::size_t start = 0;
    for (auto end = text.find(separator); end != std::string::npos; end = text.find(separator, start)) {
        parts.push_back(text.substr(start, end - start));
        start = end + separator.size();
    }
    parts.push_back(text.substr(start));
    return parts;
}


// Drops the empty parts at the end, unless the text was not split at all.
std::vector<std::string> without_empty_end(std::vector<std::string> parts) {
    if (parts.size() == 1) return parts;
    while (!parts.empty() && parts.back().empty()) parts.pop_back();
    return parts;
}


std::vector<std::string> words(const std::string& text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
}


template <typename Items>
std::string join(const std::string& separator, const Items& parts) {
    std::string text;
    bool is_first = true;
    for (const std::string& part : parts) {
        text += is_first ? part : separator + part;
        is_first = false;
    }
    return text;
}


// The difference of the first characters that differ, or else of the lengths.
int compare_text(const std::string& a, const std::string& b) {
    const auto [left, right] = std::ranges::mismatch(a, b);
    return left != a.end() && right != b.end() ? *left - *right : std::ssize(a) - std::ssize(b);
}


std::vector<std::string> find_all(const std::string& text, const std::string& pattern) {
    const std::regex compiled(pattern);
    return {std::sregex_token_iterator(text.begin(), text.end(), compiled), {}};
}


std::vector<std::string> split_pattern(const std::string& text, const std::string& pattern) {
    const std::regex compiled(pattern);
    std::vector<std::string> parts;
    std::string rest = text;
    for (std::sregex_iterator match(text.begin(), text.end(), compiled), end; match != end; ++match) {
        parts.push_back(match->prefix());
        rest = match->suffix();
    }
    parts.push_back(rest);
    return parts;
}


// A bound of a slice: a negative one counts from the end, and all are brought within the length.
long long clamp_bound(long long bound, long long length) {
    return std::clamp(bound < 0 ? bound + length : bound, 0LL, length);
}


template <typename Items>
Items slice_of(const Items& items, long long from, long long to) {
    const long long start = clamp_bound(from, items.size());
    return Items(items.begin() + start, items.begin() + std::max(start, clamp_bound(to, items.size())));
}


// A missing bound is the end at which the slice starts or stops.
template <typename Items>
Items slice_stepped(const Items& items, std::optional<long long> from, std::optional<long long> to, long long step) {
    if (step == 0) throw std::invalid_argument("a step of zero");
    const long long length = items.size(), low = step > 0 ? 0 : -1, high = length + low;
    const auto bound = [&](long long index) { return std::clamp(index < 0 ? index + length : index, low, high); };
    const long long stop = to ? bound(*to) : step > 0 ? high : low;
    Items picked;
    for (long long i = from ? bound(*from) : step > 0 ? low : high; step > 0 ? i < stop : i > stop; i += step) {
        picked.push_back(items[i]);
    }
    return picked;
}


// Replaces a stretch of the items.
template <typename Items, typename Others>
void splice(Items& items, long long from, long long to, Others replacement) {
    const long long start = clamp_bound(from, items.size());
    items.erase(items.begin() + start, items.begin() + std::max(start, clamp_bound(to, items.size())));
    items.insert(items.begin() + start, replacement.begin(), replacement.end());
}


template <typename Items, typename Others>
void extend(Items& items, Others more) {
    items.insert(items.end(), more.begin(), more.end());
}


template <typename Items>
Items repeated_items(const Items& items, int times) {
    Items all;
    for (int i = 0; i < times; i++) all.insert(all.end(), items.begin(), items.end());
    return all;
}


// -1 if it is absent.
template <typename Items>
int index_of(const Items& items, const typename Items::value_type& value) {
    const auto found = std::ranges::find(items, value);
    return found == items.end() ? -1 : found - items.begin();
}


// -1 if it is absent.
template <typename Items>
int last_index_of(const Items& items, const typename Items::value_type& value) {
    return items.rend() - std::find(items.rbegin(), items.rend(), value) - 1;
}


template <typename Items>
void remove_first(Items& items, typename Items::value_type value) {
    if (const auto found = std::ranges::find(items, value); found != items.end()) items.erase(found);
}


// An index of the value, or else -1 minus the index at which it belongs.
template <typename Items>
int search_sorted(const Items& items, const typename Items::value_type& value) {
    int low = 0;
    for (int high = std::ssize(items) - 1; low <= high;) {
        const int middle = low + (high - low) / 2;
        if (items[middle] == value) return middle;
        items[middle] < value ? low = middle + 1 : high = middle - 1;
    }
    return -low - 1;
}


template <typename Items, typename T = typename Items::value_type>
std::vector<std::vector<T>> combinations(const Items& items, int size) {
    if (size == 0) return {{}};
    std::vector<std::vector<T>> all;
    for (auto first = items.begin(); first != items.end(); ++first) {
        for (auto& rest : combinations(std::vector<T>(std::next(first), items.end()), size - 1)) {
            rest.insert(rest.begin(), *first);
            all.push_back(rest);
        }
    }
    return all;
}


template <typename Items, typename T = typename Items::value_type>
std::vector<std::vector<T>> permutations(const Items& items, int size) {
    if (size == 0) return {{}};
    std::vector<std::vector<T>> all;
    for (int i = 0; i < std::ssize(items); i++) {
        std::vector<T> others(items.begin(), items.end());
        const T first = others[i];
        others.erase(others.begin() + i);
        for (auto& rest : permutations(others, size - 1)) {
            rest.insert(rest.begin(), first);
            all.push_back(rest);
        }
    }
    return all;
}


template <typename T>
void heapify(std::vector<T>& items) {
    std::ranges::make_heap(items, std::greater());
}


template <typename T>
void heap_push(std::vector<T>& heap, std::type_identity_t<T> item) {
    heap.push_back(std::move(item));
    std::ranges::push_heap(heap, std::greater());
}


template <typename T>
T heap_pop(std::vector<T>& heap) {
    std::ranges::pop_heap(heap, std::greater());
    T least = std::move(heap.back());
    heap.pop_back();
    return least;
}


template <typename Keyed>
void remove_present(Keyed& keyed, const typename Keyed::key_type& key) {
    if (!keyed.erase(key)) throw std::range_error("no such key");
}


template <typename Value>
bool is_absent(const Value& value) {
    if constexpr (std::is_pointer_v<Value> || requires { value.get() == nullptr; }) {
        return value == nullptr;
    } else if constexpr (requires { value.has_value(); }) {
        return !value.has_value();
    }
    return false;
}


// Unlike `at`, it fails in a way that can be told from a bad index.
template <typename Map>
auto& look_up(Map&& map, const typename std::remove_cvref_t<Map>::key_type& key) {
    if (!map.contains(key)) throw std::range_error("no such key");
    return map.at(key);
}


template <typename Set, typename Items>
void erase_all(Set& members, Items unwanted) {
    for (const auto& item : unwanted) members.erase(item);
}


template <typename Set, typename Other>
void retain_all(Set& members, const Other& wanted) {
    for (const auto& item : Set(members)) {
        if (!wanted.contains(item)) members.erase(item);
    }
}


template <typename Set, typename Other>
bool contains_all(const Set& members, const Other& wanted) {
    return std::ranges::all_of(wanted, [&](const auto& item) { return members.contains(item); });
}


// The key at an iterator of a sorted set or map, unless that is the end.
template <typename Keyed, typename Iterator>
std::optional<typename Keyed::key_type> key_at(const Keyed& keyed, Iterator place) {
    if (place == keyed.end()) return std::nullopt;
    if constexpr (requires { typename Keyed::mapped_type; }) {
        return place->first;
    } else {
        return *place;
    }
}


template <typename Keyed, typename Iterator>
std::optional<typename Keyed::key_type> key_before(const Keyed& keyed, Iterator place) {
    return place == keyed.begin() ? std::nullopt : key_at(keyed, std::prev(place));
}


template <typename Map>
typename Map::mapped_type get_or(const Map& map, const typename Map::key_type& key, const typename Map::mapped_type& otherwise) {
    return map.contains(key) ? map.at(key) : otherwise;
}


template <typename Map, typename Other>
void put_all(Map& map, const Other& more) {
    for (const auto& [key, value] : more) map[key] = value;
}


template <typename Map>
std::vector<typename Map::key_type> keys_of(const Map& map) {
    const auto keys = std::views::keys(map);
    return {keys.begin(), keys.end()};
}


template <typename Map>
std::vector<typename Map::mapped_type> values_of(const Map& map) {
    const auto values = std::views::values(map);
    return {values.begin(), values.end()};
}


// Objects that can refer to each other in a ring are owned here, and freed when the program ends.
template <typename Target, typename... Arguments>
Target* make(Arguments&&... arguments) {
    static std::vector<std::unique_ptr<Target>> all;
    auto made = std::make_unique<Target>(std::forward<Arguments>(arguments)...);
    return all.emplace_back(std::move(made)).get();
}


// A new value for a parameter that is changed. It lasts as long as the call.
template <typename Value>
Value& passed_on(Value&& value) {
    return value;
}


// A pointer that owns nothing. Unlike a plain one, it can be compared by what it points to.
template <typename Target>
struct Ref {
    Ref(Target* to = nullptr) : to(to) {}

    template <typename Other>
        requires std::is_convertible_v<Other*, Target*>
    Ref(Ref<Other> other) : to(other.get()) {}

    Target* get() const { return to; }
    Target* operator->() const { return to; }
    Target& operator*() const { return *to; }
    // A template, so that a class's own comparison is preferred.
    template <typename Other>
    bool operator==(const Ref<Other>& other) const { return to == other.get(); }
    bool operator==(std::nullptr_t) const { return !to; }

private:
    Target* to;
};


// Equal values give equal numbers.
struct Hash {
    template <typename Value>
    std::size_t operator()(const Value& value) const {
        std::size_t sum = 0;
        if constexpr (requires { value.hash(); }) {
            sum = value.hash();
        } else if constexpr (requires { value->hash(); }) {
            sum = value == nullptr ? 0 : value->hash();
        } else if constexpr (requires { std::hash<Value>()(value); }) {
            sum = std::hash<Value>()(value);
        } else if constexpr (requires { std::get<0>(value); }) {
            std::apply([&](const auto&... part) { ((sum = sum * 31 + (*this)(part)), ...); }, value);
        } else if constexpr (requires { value.begin(); }) {
            for (const auto& item : value) {
                sum += (*this)(item);
            }
        }
        return sum;
    }
};


template <typename... Values>
int hash_of(const Values&... values) {
    std::size_t sum = 0;
    ((sum = sum * 31 + Hash()(values)), ...);
    return static_cast<int>(sum);
}


int string_hash(const std::string& text) {
    unsigned sum = 0;
    for (unsigned char letter : text) {
        sum = sum * 31 + letter;
    }
    return static_cast<int>(sum);
}


template <typename Value>
std::string text_of(const Value& value) {
    std::ostringstream text;
    if constexpr (requires { value.to_string(); }) {
        text << value.to_string();
    } else if constexpr (requires { value->to_string(); }) {
        text << value->to_string();
    } else {
        text << value;
    }
    return text.str();
}


// A value of any type, or null. Its copies share the value.
class Object {
public:
    // The base of the classes whose objects it can point to.
    struct Instance {
        virtual ~Instance() = default;
    };

    Object() = default;
    explicit Object(const char* text) : Object(std::string(text)) {}

    template <typename Value>
    explicit Object(const std::optional<Value>& value) : Object(value ? Object(*value) : Object()) {}

    template <typename Value>
    explicit Object(const Value& value) {
        if constexpr (is_pointer<Value>) {
            if (value == nullptr) return;
            instance = &*value;
        }
        box = std::make_shared<BoxOf<Value>>(value);
    }

    template <typename Wanted>
    bool holds() const {
        if constexpr (is_pointer<Wanted>) return as_pointer<Wanted>() != nullptr;
        else return dynamic_cast<BoxOf<Wanted>*>(box.get()) != nullptr;
    }

    template <typename Wanted>
    decltype(auto) as() const {
        if constexpr (std::is_same_v<Wanted, Object>) {
            return Object(*this);
        } else if constexpr (requires { Wanted().has_value(); }) {
            return box ? Wanted(as<typename Wanted::value_type>()) : Wanted();
        } else if constexpr (is_pointer<Wanted>) {
            if (box && !holds<Wanted>()) throw std::runtime_error("an object of another class");
            return as_pointer<Wanted>();
        } else {
            if (!holds<Wanted>()) throw std::runtime_error("a value of another type");
            return (static_cast<BoxOf<Wanted>&>(*box).value);
        }
    }

    double number() const {
        if (!box) throw std::runtime_error("null as a number");
        return box->number();
    }

    bool is(const Object& other) const { return instance ? instance == other.instance : *this == other; }
    std::size_t hash() const { return box ? box->hash() : 0; }
    std::string to_string() const { return box ? box->to_string() : "null"; }
    bool operator==(std::nullptr_t) const { return !box; }
    bool operator==(const Object& other) const { return box && other.box ? box->equals(other) : box == other.box; }

    std::weak_ordering operator<=>(const Object& other) const {
        if (!box || !other.box) throw std::runtime_error("null has no order");
        return box->compare(other);
    }

private:
    template <typename Value>
    static constexpr bool is_pointer = requires(Value value, Instance* base) { base = &*value; };

    struct Box {
        virtual ~Box() = default;
        virtual bool equals(const Object& other) const = 0;
        virtual std::weak_ordering compare(const Object& other) const = 0;
        virtual std::size_t hash() const = 0;
        virtual double number() const = 0;
        virtual std::string to_string() const = 0;
    };

    template <typename Value>
    struct BoxOf : Box {
        Value value;

        explicit BoxOf(const Value& value) : value(value) {}

        bool equals(const Object& other) const override {
            if constexpr (requires { value == value; }) return other.holds<Value>() && value == other.as<Value>();
            else return this == other.box.get();
        }

        std::weak_ordering compare(const Object& other) const override {
            if constexpr (requires { value < value; }) return std::compare_weak_order_fallback(value, other.as<Value>());
            else throw std::runtime_error("a value that has no order");
        }

        std::size_t hash() const override {
            if constexpr (is_pointer<Value> && !requires { value->hash(); }) return Hash()(Object(value).instance);
            else return Hash()(value);
        }

        double number() const override {
            if constexpr (std::is_arithmetic_v<Value>) return static_cast<double>(value);
            else throw std::runtime_error("a value that is no number");
        }

        std::string to_string() const override {
            if constexpr (std::is_same_v<Value, std::int8_t>) return std::to_string(value);
            else if constexpr (requires { value->to_string(); }) return value->to_string();
            else if constexpr (requires(std::ostream& out) { out << value; }) return text_of(value);
            else throw std::runtime_error("a value that has no text");
        }
    };

    template <typename Pointer>
    Pointer as_pointer() const {
        return dynamic_cast<decltype(&*Pointer())>(instance);
    }

    std::shared_ptr<Box> box;
    Instance* instance = nullptr;
};


template <typename Wanted>
bool is_a(const Object& box) {
    return box.holds<Wanted>();
}


template <typename Wanted>
decltype(auto) unbox(const Object& box) {
    return box.as<Wanted>();
}


inline std::vector<std::optional<std::string>> groups_of(const std::smatch& found) {
    std::vector<std::optional<std::string>> groups;
    for (const auto& group : found) {
        groups.push_back(group.matched ? std::optional(group.str()) : std::nullopt);
    }
    return groups;
}


inline auto match_of(const std::string& text, const std::string& pattern, bool is_whole) {
    std::smatch found;
    const std::regex compiled(pattern);
    const bool matches = is_whole ? std::regex_match(text, found, compiled) : std::regex_search(text, found, compiled);
    return matches ? std::optional(groups_of(found)) : std::nullopt;
}


inline auto all_matches(const std::string& text, const std::string& pattern) {
    std::vector<std::vector<std::optional<std::string>>> matches;
    const std::regex compiled(pattern);
    for (std::sregex_iterator at(text.begin(), text.end(), compiled), end; at != end; ++at) {
        matches.push_back(groups_of(*at));
    }
    return matches;
}


inline std::vector<std::int8_t> bytes_of(const std::string& text) { return {text.begin(), text.end()}; }


inline std::string text_of_bytes(const std::vector<std::int8_t>& bytes) { return {bytes.begin(), bytes.end()}; }


// Where each match starts and ends.
inline std::vector<std::pair<int, int>> match_spans(const std::string& text, const std::string& pattern) {
    std::regex compiled(pattern);
    std::vector<std::pair<int, int>> spans;
    for (std::sregex_iterator found(text.begin(), text.end(), compiled), end; found != end; ++found) {
        spans.emplace_back(found->position(), found->position() + found->length());
    }
    return spans;
}
