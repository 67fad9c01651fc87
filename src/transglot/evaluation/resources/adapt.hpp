// Hands a script's array to a candidate that declares it as a vector, or with another integer type.
#pragma once

#include <algorithm>
#include <limits>
#include <type_traits>
#include <vector>

namespace transglot_evaluation {

template <class T>
constexpr bool is_int_or_long = std::is_same_v<T, int> || std::is_same_v<T, long> || std::is_same_v<T, long long>;

// The rules' helper for integers of any size.
template <class T>
constexpr bool is_big = std::is_class_v<T> && std::is_constructible_v<T, long long>;

// A copy that lasts to the end of the statement, and then gives back what the candidate did to it.
template <class Wanted, class Given>
class Lent {
    static_assert((is_int_or_long<Wanted> || is_big<Wanted>) && is_int_or_long<Given>,
                  "the parameter's element type does not fit");
    std::vector<Given>& original;
    std::vector<Wanted> copy;

public:
    explicit Lent(std::vector<Given>& values) : original(values), copy(values.begin(), values.end()) {}
    Lent(const Lent&) = delete;
    ~Lent() {
        if (copy.size() != original.size()) return;
        if constexpr (is_big<Wanted>) {
            // What does not fit stays as it was, since a destructor must not throw.
            for (std::size_t i = 0; i < copy.size(); i++) {
                const bool fits = copy[i].abs() <= std::numeric_limits<Given>::max();
                if (fits) original[i] = copy[i].template to<Given>();
            }
        } else {
            std::copy(copy.begin(), copy.end(), original.begin());
        }
    }
    std::vector<Wanted>& get() { return copy; }
};

template <class Same>
class Lent<Same, Same> {
    std::vector<Same>& original;

public:
    explicit Lent(std::vector<Same>& values) : original(values) {}
    std::vector<Same>& get() { return original; }
};

template <class Wanted, class Given>
Lent<Wanted, Given> lend(std::vector<Given>& values) {
    return Lent<Wanted, Given>(values);
}

}  // namespace transglot_evaluation
