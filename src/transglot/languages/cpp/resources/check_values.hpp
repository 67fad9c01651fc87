// Values to and from the forms of transglot.languages.wire.
//
// Every batch compiles this code again, so it keeps to C's streams and strings, which need no instantiating,
// and is left out of the sanitizers' checks.
#define TRANSGLOT_PLAIN __attribute__((no_sanitize("address", "undefined")))

namespace transglot {

struct WireReader {
    const char* at;

    TRANSGLOT_PLAIN char kind() const { return *at; }

    // Returns what follows the letter of the current word, and moves on to the next.
    TRANSGLOT_PLAIN const char* take() {
        const char* text = at + 1;
        at += strcspn(at, " \n");
        at += *at == ' ';
        return text;
    }

    TRANSGLOT_PLAIN size_t count() { return strtoul(take(), nullptr, 10); }

    // A block of exactly the text's size and its terminator, so that reading past it is noticed.
    TRANSGLOT_PLAIN char* text(size_t& length) {
        const char* hex = take();
        length = strcspn(hex, " \n") / 2;
        char* bytes = static_cast<char*>(calloc(length + 1, 1));
        for (size_t i = 0; i < length; i++) {
            const char digits[] = {hex[2 * i], hex[2 * i + 1], 0};
            bytes[i] = strtol(digits, nullptr, 16);
        }
        return bytes;
    }

    template <class T>
    TRANSGLOT_PLAIN void read(T& value) {
        size_t length;
        if constexpr (std::is_same_v<T, char>) {
            value = *text(length);
        } else if constexpr (std::is_integral_v<T>) {
            value = strtoull(take(), nullptr, 10);
        } else if constexpr (std::is_floating_point_v<T>) {
            value = strtod(take(), nullptr);
        } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
            const char* bytes = text(length);
            value = T(bytes, length);
        } else if constexpr (std::is_same_v<T, const char*>) {
            value = text(length);
        } else if constexpr (std::is_array_v<T> || requires { value.fill(value[0]); }) {
            take();
            for (auto& item : value) read(item);
        } else if constexpr (requires { value.has_value(); }) {
            kind() == 'n' ? void(take()) : read(value.emplace());
        } else if constexpr (requires { std::tuple_size<T>::value; }) {
            take();
            std::apply([this](auto&... items) { (read(items), ...); }, value);
        } else if constexpr (requires { typename T::mapped_type; }) {
            for (length = count(); length > 0; length--) {
                typename T::key_type key{};
                read(key);
                read(value[key]);
            }
        } else if constexpr (std::is_same_v<T, std::vector<typename T::value_type>> &&
                             !std::is_same_v<T, std::vector<bool>>) {
            value = T(count());  // With no spare capacity, in which a stray index would go unseen.
            for (auto& item : value) read(item);
        } else {
            for (length = count(); length > 0; length--) {
                typename T::value_type item{};
                read(item);
                if constexpr (requires { value.push(item); }) {
                    value.push(item);
                } else {
                    value.insert(value.end(), item);
                }
            }
        }
    }
};

struct WireWriter {
    static constexpr int most_items = 5000;
    static constexpr size_t longest_text = 20000, capacity = 1 << 22;

    char json[capacity];
    size_t size;
    int items;

    TRANSGLOT_PLAIN void put(const char* format, ...) {
        va_list values;
        va_start(values, format);
        const size_t length = vsnprintf(json + size, capacity - size, format, values);
        va_end(values);
        length < capacity - size ? size += length : items = most_items + 1;
    }

    // Ends a list whose items each came with a comma after them.
    TRANSGLOT_PLAIN void close(const char* closing) {
        size -= json[size - 1] == ',';
        put(closing);
    }

    TRANSGLOT_PLAIN void text(const char* bytes, size_t length) {
        put("\"");
        for (size_t i = 0; i < length && i <= longest_text; i++) {
            const unsigned char byte = bytes[i];
            put(byte > 127                                  ? "\\udc%02x"
                : byte < ' ' || byte == '"' || byte == '\\' ? "\\u%04x"
                                                            : "%c",
                byte);
        }
        put("\"");
        items += length > longest_text ? most_items : 0;
    }

    TRANSGLOT_PLAIN void real(double value) {
        if (__builtin_isfinite(value)) {
            put("%.17e", value);
        } else {
            put(value != value ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
        }
    }

    // Call `begin` before one whole value, and `end` after it with what `begin` returned.
    TRANSGLOT_PLAIN size_t begin() { return items = 0, size; }

    TRANSGLOT_PLAIN void end(size_t start) {
        if (items > most_items) {
            size = start;
            put("{\"opaque\":\"a huge value\"}");
        }
        put(",");
    }

    template <class T>
    TRANSGLOT_PLAIN void write(const T& value) {
        items++;
        if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::vector<bool>::reference>) {
            put(value ? "true" : "false");
        } else if constexpr (std::is_same_v<T, char>) {
            text(&value, 1);
        } else if constexpr (std::is_integral_v<T> && sizeof(T) <= sizeof(long long)) {
            put(std::is_signed_v<T> ? "%lld" : "%llu", static_cast<long long>(value));
        } else if constexpr (std::is_floating_point_v<T>) {
            real(value);
        } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
            text(value.data(), value.size());
        } else if constexpr (std::is_same_v<T, const char*> || std::is_same_v<T, char*>) {
            value ? text(value, strlen(value)) : put("null");
        } else if constexpr (requires { value.has_value(), *value; }) {
            value ? write(*value) : put("null");
        } else if constexpr (std::is_array_v<T> || requires { value.begin() != value.end(); }) {
            constexpr bool is_map = requires { typename T::mapped_type; };
            constexpr bool is_keyed = requires { typename T::key_type; };
            put(is_map ? "{\"map\":[" : is_keyed ? "{\"set\":[" : "[");
            for (const auto& item : value) {
                if (items > most_items) break;
                write(item), put(",");
            }
            close(is_keyed ? "]}" : "]");
        } else if constexpr (requires { typename T::container_type; }) {
            struct Opened : T {
                static const auto& contents(const T& adaptor) { return adaptor.*&Opened::c; }
            };
            constexpr bool is_heap = requires { typename T::value_compare; };
            put(is_heap ? "{\"set\":" : ""), write(Opened::contents(value)), put(is_heap ? "}" : "");
        } else if constexpr (requires { std::variant_size<T>::value; }) {
            std::visit([this](const auto& held) { write(held); }, value);
        } else if constexpr (requires { std::tuple_size<T>::value; }) {
            put("[");
            std::apply([this](const auto&... parts) { ((write(parts), put(",")), ...); }, value);
            close("]");
        } else {
            put("{\"opaque\":\"%s\"}", std::is_pointer_v<T> ? "a pointer" : "an object");
        }
    }
};

// An argument that outlives the call, so that what the function did to it can be written down.
template <class T>
struct WireArgument {
    T value{};

    TRANSGLOT_PLAIN void load(WireReader& reader) { reader.read(value); }
    TRANSGLOT_PLAIN void save(WireWriter& writer) const { writer.write(value); }
};

template <class T>
struct WireArgument<T*> {
    using Item = std::remove_const_t<T>;

    Item* value;
    WireArgument<Item>* rows;
    size_t length;
    char kind;

    TRANSGLOT_PLAIN void load(WireReader& reader) {
        kind = reader.kind();
        if constexpr (std::is_same_v<Item, char>) {
            if (kind == 's') return void(value = reader.text(length));
        }
        length = kind == 'l' ? reader.count() : 1;
        // The items end where their block does. The allocator would round an empty block up.
        constexpr bool is_text = std::is_same_v<Item, char>;
        const bool is_empty = length + is_text == 0;
        value = new Item[length + is_text + is_empty]() + is_empty;
        if constexpr (std::is_pointer_v<Item>) {
            rows = new WireArgument<Item>[length];
            for (size_t i = 0; i < length; i++) rows[i].load(reader), value[i] = rows[i].value;
        } else {
            for (size_t i = 0; i < length; i++) reader.read(value[i]);
        }
    }

    TRANSGLOT_PLAIN void save(WireWriter& writer) const {
        if constexpr (std::is_same_v<Item, char>) {
            if (kind == 's') return writer.text(value, length);
        }
        if (kind != 'l') return writer.write(*value);
        writer.put("[");
        for (size_t i = 0; i < length; i++) {
            if constexpr (std::is_pointer_v<Item>) {
                // The function may have swapped rows.
                size_t row = 0;
                while (row < length && rows[row].value != value[i]) row++;
                row < length ? rows[row].save(writer) : writer.write(value[i]);
            } else {
                writer.write(value[i]);
            }
            writer.put(",");
        }
        writer.close("]");
    }
};

}  // namespace transglot
