// Answers calls of functions, or traces a program. transglot.languages.wire has the protocol.
//
// Many generated inputs are undefined for the function, and a sanitizer's report costs a process. So the
// sanitizers' entry points are defined here, and jump back into the driver. A worker process does the calls,
// and is replaced after what cannot be jumped out of, and after every call of a function with state.
#include <cxxabi.h>
#include <fcntl.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

// Stands for what is declared and never defined. It can be neither read nor called.
extern "C" {
alignas(64) char transglot_absent[1024];
}

namespace transglot {

struct AbstractMethodError {};

struct CheckDriver {
    using Invoke = void (*)(void (*function)(), WireReader&);
    using ListGlobals = void (*)();

    struct Entry {
        Invoke invoke;
        void (*function)();
    };

    struct Header {
        long long steps, milliseconds, times, entry, slot, fill, count;
        char *words, *input;
        size_t input_length;
    };

    static constexpr int most_probes = 1 << 16, most_globals = 256, most_entries = 2048, release = -1;
    static constexpr int usual_garbage = 0x55, brief = 50;
    static constexpr size_t largest_block = 64 << 20;

    // Shared by a driver and its workers: the call to answer next.
    static inline const char** next;
    static inline int answers, printed;
    static inline pid_t worker;
    static inline char* stack_top;
    static inline WireWriter writer;

    static inline Entry entries[most_entries];
    static inline int entry_count;
    static inline Header header;
    static inline bool looks_for_leaks, runs_twice, script_is_over = true;

    static inline sigjmp_buf escape;
    static inline bool is_tracing, is_serving, in_call, overflowed, misread, taken[most_probes];
    static inline const char *end, *error;
    static inline long long steps, step_limit = LLONG_MAX;
    static inline int last_probe, garbage;

    static inline const char* first_values[most_globals];
    static inline int global_index;

    TRANSGLOT_PLAIN static void count_step(int probe) {
        if (is_tracing && probe < most_probes && !taken[probe]) dprintf(STDERR_FILENO, "\x1e%d\n", probe);
        if (probe < most_probes) taken[probe] = true, last_probe = probe > last_probe ? probe : last_probe;
        if (++steps > step_limit) abandon("steps", "");
    }

    static constexpr bool hit(int probe) {
        if (!__builtin_is_constant_evaluated()) count_step(probe);
        return true;
    }

    [[noreturn]] TRANSGLOT_PLAIN static void abandon(const char* how, const char* why) {
        if (is_tracing) std::cout.flush(), fflush(stdout), dprintf(STDERR_FILENO, "\x1e%s %s\n", how, why);
        if (!in_call) _exit(1);
        end = how, error = why;
        siglongjmp(escape, 1);
    }

    TRANSGLOT_PLAIN static void require_order(std::initializer_list<int> places) {
        for (const int* at = places.begin() + 1; at < places.end(); at++) {
            if (at[-1] > *at) abandon("undefined", "an iterator out of its range");
        }
    }

    TRANSGLOT_PLAIN static void note_overflow() {
        if (is_tracing && !overflowed) dprintf(STDERR_FILENO, "\x1e" "overflow\n");
        overflowed = true;
    }

    // A program's one argument is the byte that its unset memory holds.
    TRANSGLOT_PLAIN static void trace(char** words) {
        garbage = atoi(words[1]), words[1] = nullptr, is_tracing = true;
        memset(taken, 0, last_probe + 1);
        __asan_poison_memory_region(transglot_absent, sizeof transglot_absent);
        std::set_terminate([] {
            try {
                if (std::current_exception()) throw;
            } catch (const std::exception& thrown) {
                note_exception(thrown.what());
            } catch (...) {
                note_exception("");
            }
            end ? abandon(end, error) : abandon("undefined", "it calls terminate");
        });
    }

    template <class T>
    TRANSGLOT_PLAIN static void global(const char* name, const T& value) {
        const size_t entry = writer.size;
        writer.put("\"%s\":", name);
        const size_t start = writer.begin();
        writer.write(value);
        writer.end(start);
        const char*& first = first_values[global_index++ % most_globals];
        if (!first) first = strdup(writer.json + entry);
        if (strcmp(first, writer.json + entry) == 0) writer.size = entry;
    }

    // Fills an uninitialised variable. Two runs with different garbage show whether any is read.
    TRANSGLOT_PLAIN static constexpr void litter(void* variable, size_t size) {
        if (!__builtin_is_constant_evaluated()) memset(variable, garbage, size);
    }

    template <class Result, class... Parameters>
    struct Caller {
        struct Holder {
            std::conditional_t<std::is_void_v<Result>, std::nullptr_t, Result> value;
        };

        // An object is copied where the function takes it by value, and moved only if it cannot be copied.
        template <class Parameter, class T>
        TRANSGLOT_PLAIN static decltype(auto) pass(T& value) {
            if constexpr (std::is_lvalue_reference_v<Parameter> && std::is_convertible_v<T&, Parameter>) {
                return value;
            } else if constexpr (WirePointer<T> && !std::is_copy_constructible_v<T>) {
                return std::move(value);
            } else {
                return std::remove_cvref_t<Parameter>(value);
            }
        }

        template <class... Arguments>
        TRANSGLOT_PLAIN static void call(Result (*function)(Parameters...), WireReader& reader,
                                         Arguments*... arguments) {
            (arguments->load(reader), ...);
            Holder* holder;
            if constexpr (std::is_void_v<Result>) {
                function(pass<Parameters>(arguments->get())...), holder = new Holder();
            } else {
                holder = new Holder{function(pass<Parameters>(arguments->get())...)};
            }
            size_t start;
            if constexpr (WireIterator<decltype(holder->value)>) {
                const auto items = header.slot ? decltype(drained(holder->value))() : drained(holder->value);
                writer.put("\"result\":"), start = writer.begin();
                header.slot ? writer.write(holder->value) : writer.write(items);
            } else {
                writer.put("\"result\":"), start = writer.begin();
                writer.write(holder->value);
            }
            writer.end(start);
            writer.put("\"arguments\":[");
            ((start = writer.begin(), arguments->save(writer), writer.end(start)), ...);
            writer.close("],");
            if (header.fill < 0) return delete holder, (delete arguments, ...);
            header.slot ? WireSlots::keep(header.slot, holder) : void(WireSlots::root(holder));
        }

        TRANSGLOT_PLAIN static void invoke(void (*function)(), WireReader& reader) {
            call(reinterpret_cast<Result (*)(Parameters...)>(function), reader,
                 WireSlots::root(new WireArgument<std::remove_cvref_t<Parameters>>())...);
        }
    };

    template <class Result, class... Parameters>
    TRANSGLOT_PLAIN static void entry(Result (*function)(Parameters...)) {
        entries[entry_count++ % most_entries] = {Caller<Result, Parameters...>::invoke,
                                                 reinterpret_cast<void (*)()>(function)};
    }

    TRANSGLOT_PLAIN static int serve(bool has_state, bool may_leak, bool may_be_unset, ListGlobals globals) {
        looks_for_leaks = may_leak, runs_twice = may_be_unset, is_serving = true;
        writer.prepare();
        __asan_poison_memory_region(transglot_absent, sizeof transglot_absent);
        next = static_cast<const char**>(
            mmap(0, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
        char* calls = nullptr;
        size_t room = 0;
        *next = getdelim(&calls, &room, 0, stdin) > 0 ? calls : "";
        capture_streams();
        catch_signals();
        globals();
        for (int round = 0; **next; round++) {
            const pid_t child = fork();
            if (child == 0) {
                worker = getpid();
                atexit([] { answer_and_quit("\"end\":\"crashed\",\"error\":\"it called exit\""); });
                do {
                    answer_call(globals, has_state ? round % 2 : -1);
                } while (**next && (!has_state || keeps_state(*next)));
                _exit(0);
            }
            int status = 1;
            waitpid(child, &status, 0);
            if (status != 0) answer("\"end\":\"undefined\",\"error\":\"a bad memory access\"");
        }
        _exit(0);
    }

    TRANSGLOT_PLAIN static bool keeps_state(const char* call) {
        long times = 1;
        sscanf(strndupa(call, 64), "%*d %*d %ld", &times);
        return times == 0;
    }

    // A function with state can run only once in a process, so `parity` picks its one kind of garbage.
    TRANSGLOT_PLAIN static void answer_call(ListGlobals globals, int parity) {
        header.words = const_cast<char*>(*next);
        for (long long* number = &header.steps; number <= &header.count; number++)
            *number = strtoll(header.words, &header.words, 10);
        WireReader reader{header.words + 1};
        free(header.input);
        header.input = reader.text(header.input_length);
        header.words = const_cast<char*>(reader.at);
        if (header.fill >= 0) return answer_step(globals);
        run(globals, parity == 1 ? usual_garbage : 0);
        if (parity >= 0 || !runs_twice || strcmp(end, "returned") != 0) return answer(writer.json);
        char* first = strdup(writer.json);
        run(globals, usual_garbage);
        answer(strcmp(first, writer.json) == 0
                   ? first
                   : "\"end\":\"undefined\",\"error\":\"an uninitialised value\"");
        free(first);
    }

    TRANSGLOT_PLAIN static void answer_step(ListGlobals globals) {
        if (header.times == 0 && script_is_over) return answer("\"end\":\"skipped\"");
        if (header.times > 0) WireSlots::clear();
        run(globals, header.fill);
        script_is_over = strcmp(end, "returned") != 0 && strcmp(end, "raised") != 0;
        answer(writer.json);
    }

    TRANSGLOT_PLAIN static void run(ListGlobals globals, int fill) {
        const long milliseconds = header.milliseconds;
        step_limit = header.steps;
        memset(taken, 0, last_probe + 1);
        steps = overflowed = 0, garbage = fill, end = "returned", error = "";
        if (header.input_length) feed_input();
        const itimerval cpu{{}, {milliseconds / 1000, milliseconds % 1000 * 1000}};
        setitimer(ITIMER_PROF, &cpu, nullptr);
        alarm(3 + milliseconds / 100);
        if (sigsetjmp(escape, 0) == 0) {
            in_call = true;
            try {
                for (long time = 0; time == 0 || time < header.times; time++) {
                    WireReader reader{header.words};
                    writer.size = 0;
                    header.entry == release ? release_objects()
                                            : entries[header.entry].invoke(entries[header.entry].function, reader);
                }
                writer.put("\"changed\":{");
                global_index = 0;
                globals();
                writer.close("},");
            } catch (WireSlots::OfAnotherClass) {
                end = "skipped";
            } catch (const std::exception& thrown) {
                note_exception(thrown.what());
            } catch (...) {
                note_exception("");
            }
        }
        in_call = false;
        if (getpid() != worker) _exit(0);  // The function forked.
        finish_answer();
    }

    TRANSGLOT_PLAIN static void feed_input() {
        int ends[2];
        pipe2(ends, O_NONBLOCK);
        ::write(ends[1], header.input, header.input_length);
        dup2(ends[0], STDIN_FILENO);
        ::close(ends[0]), ::close(ends[1]);
        clearerr(stdin), std::cin.clear(), misread = false;
    }

    // Reading the rest also empties both buffers for the next call.
    TRANSGLOT_PLAIN static void report_input() {
        misread |= std::cin.fail() || feof(stdin);
        size_t consumed = header.input_length;
        for (std::cin.clear(); std::cin.get() != EOF || getchar() != EOF;) consumed--;
        writer.put("\"consumed\":%zu,\"misread\":%s,", consumed, misread ? "true" : "false");
    }

    TRANSGLOT_PLAIN static int scan(const char* format, va_list places) {
        const int filled = vscanf(format, places);
        int wanted = 0;
        for (const char* at = format; (at = strchr(at, '%')) && at[1]; at += 2) wanted += !strchr("%*n", at[1]);
        misread |= filled < wanted;
        return filled;
    }

    TRANSGLOT_PLAIN static void release_objects() {
        WireSlots::release();
        if (looks_for_leaks && CheckMemory::has_leak()) abandon("undefined", "a leak of memory");
    }

    // Only a search for leaks pays for a record of the blocks. It is not yet known while globals are made.
    TRANSGLOT_PLAIN static bool notes_blocks() { return looks_for_leaks || !(is_serving || is_tracing); }

    TRANSGLOT_PLAIN static void* allocate(size_t size, const void* caller) {
        if (size > largest_block && in_call) abandon("exhausted", "memory");
        void* block = memset(malloc(size), garbage, size);
        if (notes_blocks()) CheckMemory::note(block, size, in_call, caller);
        return block;
    }

    TRANSGLOT_PLAIN static void deallocate(void* block) {
        if (block && notes_blocks()) CheckMemory::forget(block);
        free(block);
    }

    TRANSGLOT_PLAIN static void note_exception(const char* message) {
        static char text[300];
        const char* name = abi::__cxa_demangle(abi::__cxa_current_exception_type()->name(), 0, 0, 0);
        snprintf(text, sizeof text, "%s%s%s", name ? name : "exception", *message ? ": " : "", message);
        end = "raised", error = text;
    }

    TRANSGLOT_PLAIN static void finish_answer() {
        static char output[1 << 17];
        std::cout.flush(), fflush(stdout);
        const ssize_t length = std::max<ssize_t>(0, ::read(printed, output, sizeof output));
        if (size_t(length) > WireWriter::longest_text) end = "exhausted", error = "output";
        if (strcmp(end, "returned") != 0) writer.size = 0;
        if (header.input_length) report_input();
        writer.put("\"end\":\"%s\",\"steps\":%lld,\"overflowed\":%s,\"probes\":[", end, steps,
                   overflowed ? "true" : "false");
        for (int probe = 0; probe <= last_probe; probe++) {
            if (taken[probe]) writer.put("%d,", probe);
        }
        writer.close("],\"error\":");
        writer.text(error, strlen(error));
        writer.put(",\"stdout\":");
        writer.text(output, length);
        clearerr(stdout), std::cout.clear();
        std::cout.flags(std::ios::dec | std::ios::skipws), std::cout.precision(6), std::cout.fill(' ');
    }

    // Not by `dprintf`, which allocates: a signal may have come while the allocator was locked.
    TRANSGLOT_PLAIN static void answer(const char* fields) {
        char start[] = "\x1e{", finish[] = "}\n";
        const iovec parts[] = {{start, 2}, {const_cast<char*>(fields), strlen(fields)}, {finish, 2}};
        writev(answers, parts, 3);
        *next = strchr(*next, '\n') + 1;
    }

    [[noreturn]] TRANSGLOT_PLAIN static void answer_and_quit(const char* fields) {
        if (getpid() == worker) answer(fields);
        _exit(0);
    }

    // What is printed goes to a pipe that never blocks, which also bounds it.
    TRANSGLOT_PLAIN static void capture_streams() {
        int ends[2];
        pipe2(ends, O_NONBLOCK);
        answers = dup(STDOUT_FILENO), printed = ends[0];
        dup2(ends[1], STDOUT_FILENO);
        ::close(STDERR_FILENO);
    }

    TRANSGLOT_PLAIN static void on_signal(int signal, siginfo_t* details, void*) {
        // A source's script may loop inside the library, where no probe counts. That must not cost the next one.
        if (signal == SIGPROF && header.fill >= 0 && header.milliseconds < brief) answer_and_quit("\"end\":\"steps\"");
        if (signal == SIGPROF || signal == SIGALRM) {
            answer("\"end\":\"time\"");
            *next = "";
            _exit(0);
        }
        if (signal != SIGSEGV && signal != SIGBUS) {
            abandon("undefined",
                    signal == SIGABRT ? "a broken precondition of the library" : "an illegal operation");
        }
        if (reinterpret_cast<uintptr_t>(details->si_addr) < 1 << 16) abandon("undefined", "a null pointer");
        const bool in_stack =
            stack_top - static_cast<char*>(details->si_addr) < 1LL << 27 && details->si_addr < stack_top;
        answer_and_quit(in_stack ? "\"end\":\"stack\""
                                 : "\"end\":\"undefined\",\"error\":\"a bad memory access\"");
    }

    TRANSGLOT_PLAIN static void catch_signals() {
        stack_top = static_cast<char*>(__builtin_frame_address(0));
        struct sigaction action{};
        action.sa_sigaction = on_signal;
        action.sa_flags =
            SA_SIGINFO | SA_ONSTACK | SA_NODEFER;  // AddressSanitizer has set up the other stack.
        for (int signal : {SIGPROF, SIGALRM, SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL})
            sigaction(signal, &action, nullptr);
    }
};

}  // namespace transglot

#define TRANSGLOT_HOOK(symbol, action)              \
    void transglot_hook##symbol() __asm__(#symbol); \
    TRANSGLOT_PLAIN void transglot_hook##symbol() { transglot::CheckDriver::action; }
#define TRANSGLOT_UNDEFINED(symbol, why) TRANSGLOT_HOOK(symbol, abandon("undefined", why))
#define TRANSGLOT_BAD_ACCESS(size)                                        \
    TRANSGLOT_UNDEFINED(__asan_report_load##size, "a read out of bounds or of freed memory") \
    TRANSGLOT_UNDEFINED(__asan_report_store##size, "a write out of bounds or to freed memory")

TRANSGLOT_BAD_ACCESS(1)
TRANSGLOT_BAD_ACCESS(2)
TRANSGLOT_BAD_ACCESS(4)
TRANSGLOT_BAD_ACCESS(8)
TRANSGLOT_BAD_ACCESS(16)
TRANSGLOT_BAD_ACCESS(_n)
TRANSGLOT_UNDEFINED(__ubsan_handle_out_of_bounds_abort, "an index out of bounds")
TRANSGLOT_UNDEFINED(__ubsan_handle_divrem_overflow, "a division by zero")
TRANSGLOT_UNDEFINED(__ubsan_handle_divrem_overflow_abort, "a division by zero")
TRANSGLOT_UNDEFINED(__ubsan_handle_shift_out_of_bounds_abort, "a shift out of range")
TRANSGLOT_UNDEFINED(__ubsan_handle_float_cast_overflow_abort, "a float too large for its integer")
TRANSGLOT_UNDEFINED(__ubsan_handle_load_invalid_value_abort, "an uninitialised value")
TRANSGLOT_UNDEFINED(__ubsan_handle_invalid_builtin_abort, "zero passed to a builtin")
TRANSGLOT_UNDEFINED(__ubsan_handle_missing_return, "no return statement")
TRANSGLOT_HOOK(__ubsan_handle_add_overflow, note_overflow())
TRANSGLOT_HOOK(__ubsan_handle_sub_overflow, note_overflow())
TRANSGLOT_HOOK(__ubsan_handle_mul_overflow, note_overflow())
TRANSGLOT_HOOK(__ubsan_handle_negate_overflow, note_overflow())
TRANSGLOT_HOOK(__assert_fail, abandon("raised", "assert"))

// A size of zero is as far from the standard as such an array itself, and works as well.
void transglot_hook_array_size(void*, uintptr_t) __asm__("__ubsan_handle_vla_bound_not_positive");
TRANSGLOT_PLAIN void transglot_hook_array_size(void*, uintptr_t size) {
    if (size != 0) transglot::CheckDriver::abandon("undefined", "an array of negative size");
}

// These are undefined for a number that does not fit.
template <class Number>
TRANSGLOT_PLAIN Number transglot_number(const char* text) {
    const int earlier = std::exchange(errno, 0);
    const long long number = strtoll(text, nullptr, 10);
    if (std::exchange(errno, earlier) == ERANGE || number != Number(number)) transglot::CheckDriver::note_overflow();
    return number;
}
#define TRANSGLOT_NUMBER(symbol, Number)                         \
    Number transglot_hook##symbol(const char*) __asm__(#symbol); \
    TRANSGLOT_PLAIN Number transglot_hook##symbol(const char* text) { return transglot_number<Number>(text); }
TRANSGLOT_NUMBER(atoi, int)
TRANSGLOT_NUMBER(atol, long)
TRANSGLOT_NUMBER(atoll, long long)

// The C library's name for `scanf` depends on its version.
#define TRANSGLOT_SCAN(symbol)                                            \
    int transglot_hook##symbol(const char*, ...) __asm__(#symbol);        \
    TRANSGLOT_PLAIN int transglot_hook##symbol(const char* format, ...) { \
        va_list places;                                                   \
        va_start(places, format);                                         \
        const int filled = transglot::CheckDriver::scan(format, places);  \
        va_end(places);                                                   \
        return filled;                                                    \
    }
TRANSGLOT_SCAN(__isoc99_scanf)
TRANSGLOT_SCAN(__isoc23_scanf)

#define TRANSGLOT_ALLOCATE { return transglot::CheckDriver::allocate(size, __builtin_return_address(0)); }
#define TRANSGLOT_DEALLOCATE noexcept { transglot::CheckDriver::deallocate(block); }

TRANSGLOT_PLAIN void* operator new(size_t size) TRANSGLOT_ALLOCATE
TRANSGLOT_PLAIN void* operator new(size_t size, const std::nothrow_t&) noexcept TRANSGLOT_ALLOCATE
TRANSGLOT_PLAIN void* operator new[](size_t size) TRANSGLOT_ALLOCATE
TRANSGLOT_PLAIN void operator delete(void* block) TRANSGLOT_DEALLOCATE
TRANSGLOT_PLAIN void operator delete(void* block, size_t) TRANSGLOT_DEALLOCATE
TRANSGLOT_PLAIN void operator delete[](void* block) TRANSGLOT_DEALLOCATE
TRANSGLOT_PLAIN void operator delete[](void* block, size_t) TRANSGLOT_DEALLOCATE
