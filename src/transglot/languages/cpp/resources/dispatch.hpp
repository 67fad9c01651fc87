// The entry to an executable that holds many programs. Its first argument says which one to run.
namespace transglot_batch {

using Entry = int (*)(int, char**);

template <auto program_main>
int enter(int count, char** arguments) {
    if constexpr (std::is_invocable_v<decltype(program_main)>) {
        return program_main();
    } else {
        return program_main(count, arguments);
    }
}

// The globals of all the programs are constructed whichever one runs. Run without arguments, the executable
// echoes its input if they have left the streams as they found them.
inline int echo_if_undisturbed() {
    const std::ostringstream fresh;
    if (std::ios::sync_with_stdio(true) && std::cin.tie() == &std::cout && std::cout.flags() == fresh.flags() &&
        std::cout.precision() == fresh.precision()) {
        std::cout << std::cin.rdbuf();
    }
    return 0;
}

inline int dispatch(std::initializer_list<Entry> entries, int count, char** arguments) {
    if (count < 2) {
        return echo_if_undisturbed();
    }
    const Entry entry = entries.begin()[std::atoi(arguments[1])];
    arguments[1] = arguments[0];
    return entry(count - 1, arguments + 1);
}

}  // namespace transglot_batch
