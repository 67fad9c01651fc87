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
