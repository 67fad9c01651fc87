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

//: complex
struct Complex {
    double re, im;
    Complex(double re = 0, double im = 0) : re(re), im(im) {}
    double real() const { return re; }
    double imag() const { return im; }
    double abs() const { return std::hypot(re, im); }
    double arg() const { return std::atan2(im, re); }
    double norm() const { return re * re + im * im; }
    Complex conj() const { return Complex(re, -im); }
    Complex exp() const { return Complex(std::exp(re) * std::cos(im), std::exp(re) * std::sin(im)); }
    Complex operator-() const { return Complex(-re, -im); }
    Complex& operator+=(const Complex& other) { return *this = *this + other; }
    Complex& operator-=(const Complex& other) { return *this = *this - other; }
    Complex& operator*=(const Complex& other) { return *this = *this * other; }
    Complex& operator/=(const Complex& other) { return *this = *this / other; }
    bool operator==(const Complex& other) const { return re == other.re && im == other.im; }
    friend Complex operator+(const Complex& a, const Complex& b) { return Complex(a.re + b.re, a.im + b.im); }
    friend Complex operator-(const Complex& a, const Complex& b) { return Complex(a.re - b.re, a.im - b.im); }
    friend Complex operator*(const Complex& a, const Complex& b) {
        return Complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
    }
    friend Complex operator/(const Complex& a, const Complex& b) {
        if (std::abs(b.re) >= std::abs(b.im)) {
            double ratio = b.im / b.re, scale = b.re + b.im * ratio;
            return Complex((a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale);
        }
        double ratio = b.re / b.im, scale = b.re * ratio + b.im;
        return Complex((a.re * ratio + a.im) / scale, (a.im * ratio - a.re) / scale);
    }
    friend std::ostream& operator<<(std::ostream& out, const Complex& number) {
        return out << "(" << number.re << "," << number.im << ")";
    }
};

//: polar
std::complex<double> polar(double length, double angle) {
    return std::complex<double>(length * std::cos(angle), length * std::sin(angle));
}

//: midpoint
int midpoint(int a, int b) { return a + (int) (((long long) b - a) / 2); }
long long midpoint(long long a, long long b) { return a + (b - a) / 2; }
double midpoint(double a, double b) { return (a + b) / 2; }
