// What the driver knows of memory: which addresses may be read, and which blocks nothing leads to any more.
//
// Every batch compiles the driver's code again, so it keeps to C's streams and strings, which need no
// instantiating, and is left out of the sanitizers' checks.
#include <sys/mman.h>

#define TRANSGLOT_PLAIN __attribute__((no_sanitize("address", "undefined")))

extern "C" void* __asan_region_is_poisoned(void*, size_t);
extern "C" void __asan_poison_memory_region(const volatile void*, size_t);
extern "C" int __sanitizer_get_ownership(const volatile void*);
extern char transglot_code_start[] __asm__("__executable_start"), transglot_code_end[] __asm__("etext");
extern char transglot_data_start[] __asm__("__data_start"), transglot_data_end[] __asm__("_end");

namespace transglot {

// LeakSanitizer needs ptrace, which the sandbox forbids. This is its method, for the blocks from `new`.
struct CheckMemory {
    struct Block {
        char* start;
        size_t size;
        bool is_suspect, is_reached;
    };

    static constexpr size_t most_blocks = 1 << 16;
    static inline Block* blocks;
    static inline size_t block_count;

    TRANSGLOT_PLAIN static bool is_readable(const void* address, size_t size) {
        return reinterpret_cast<uintptr_t>(address) >= 1 << 16 &&
               !__asan_region_is_poisoned(const_cast<void*>(address), size);
    }

    // Memory that the search does not look through.
    TRANSGLOT_PLAIN static void* unsearched(size_t size) {
        return mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }

    // What the standard library allocates, it may hold in data of its own.
    TRANSGLOT_PLAIN static void note(void* start, size_t size, bool in_call, const void* caller) {
        if (!blocks) blocks = static_cast<Block*>(unsearched(most_blocks * sizeof(Block)));
        const bool is_own = caller >= transglot_code_start && caller < transglot_code_end;
        if (block_count < most_blocks) blocks[block_count++] = {static_cast<char*>(start), size, in_call && is_own};
    }

    TRANSGLOT_PLAIN static void forget(void* start) {
        for (size_t i = block_count; block_count < most_blocks && i-- > 0;) {
            if (blocks[i].start == start) return void(blocks[i] = blocks[--block_count]);
        }
    }

    TRANSGLOT_PLAIN static bool has_leak() {
        if (block_count == most_blocks) return false;
        qsort(blocks, block_count, sizeof(Block), by_address);
        search(transglot_data_start, transglot_data_end - transglot_data_start);
        for (size_t i = 0; i < block_count; i++) {
            if (!blocks[i].is_suspect || !__sanitizer_get_ownership(blocks[i].start)) reach(blocks[i]);
        }
        for (size_t i = 0; i < block_count; i++) {
            if (!blocks[i].is_reached) return true;
        }
        return false;
    }

    TRANSGLOT_PLAIN static int by_address(const void* first, const void* second) {
        const char *a = static_cast<const Block*>(first)->start, *b = static_cast<const Block*>(second)->start;
        return (a > b) - (a < b);
    }

    TRANSGLOT_PLAIN static void reach(Block& block) {
        if (!block.is_reached) block.is_reached = true, search(block.start, block.size);
    }

    TRANSGLOT_PLAIN static void search(const char* start, size_t size) {
        for (size_t at = 0; block_count > 0 && at + sizeof(char*) <= size; at += sizeof(char*)) {
            const char* word = *reinterpret_cast<char* const*>(start + at);
            if (word < blocks[0].start) continue;
            size_t low = 0, high = block_count;
            while (high - low > 1) (blocks[(low + high) / 2].start <= word ? low : high) = (low + high) / 2;
            if (word <= blocks[low].start + blocks[low].size) reach(blocks[low]);
        }
    }
};

}  // namespace transglot
