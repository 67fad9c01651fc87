// The functions and streams of transglot.languages.stand_ins.
namespace transglot {

struct WireStream : std::streambuf {
    bool is_in_line = false;

    TRANSGLOT_PLAIN int overflow(int letter) override {
        if (!std::exchange(is_in_line, letter != '\n')) std::cout.write("> ", 2);
        return std::cout.rdbuf()->sputc(letter);
    }
};

template <class Result>
struct WireFunction {
    char kind;
    int seed;

    template <class T>
    static double number(const T& value) {
        double total = 0;
        if constexpr (std::is_arithmetic_v<T>) {
            total = value;
        } else if constexpr (std::is_convertible_v<T, std::string_view>) {
            for (unsigned char letter : std::string_view(value)) total += letter;
        }
        return total;
    }

    template <class... Arguments>
    Result operator()(const Arguments&... arguments) const {
        const double numbers[] = {number(arguments)..., 0, 0};
        double total = 0;
        for (size_t i = 0; i < sizeof...(arguments); i++) total += (i + 1) * numbers[i];
        const long long whole = (std::abs(total) < 1e18 ? static_cast<long long>(total) : 0) + seed;
        const auto modulo = [whole](int divisor) { return (whole % divisor + divisor) % divisor; };
        const double gap = numbers[seed % 2] - numbers[1 - seed % 2];
        if constexpr (std::is_void_v<Result>) {
            std::cout.write("called with ", 12), std::cout << std::to_string(modulo(1009)) + '\n';
        } else if constexpr (std::is_same_v<Result, bool>) {
            return kind == 'l' ? gap < 0 : modulo(3) != 0;
        } else if constexpr (std::is_floating_point_v<Result>) {
            return total / 2 + seed;
        } else if constexpr (std::is_same_v<Result, std::string>) {
            return "s" + std::to_string(modulo(7));
        } else {
            const int size = std::ceil(std::fmin(100, std::abs(gap)));
            return Result(kind == 'd' ? size * ((gap > 0) - (gap < 0)) : modulo(19));
        }
    }
};

// A pointer to a function has no room for a seed, so there is one function for each.
template <class Result, class... Parameters>
struct WireFunctions {
    static inline char kind;

    template <int seed>
    static Result call(Parameters... arguments) {
        return WireFunction<Result>{kind, seed}(arguments...);
    }

    static constexpr Result (*all[])(Parameters...) = {call<0>, call<1>, call<2>, call<3>, call<4>, call<5>, call<6>};
};

template <class T>
concept WireCallable = requires(const T& function) { typename T::result_type; function.target_type(); };

}  // namespace transglot
