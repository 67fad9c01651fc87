// Values to and from the forms of transglot.languages.wire.
namespace transglot {

template <class T>
concept WireMade = WireKept<T> || WirePointer<T> || WireObject<std::remove_pointer_t<T>>;

// The rules' helper for integers of any size, which crosses as a number.
template <class T>
concept WireBig = requires(const T& number) { T(number.falling(number).text()); };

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
    TRANSGLOT_PLAIN T* object(bool is_given = true) {
        return kind() == 'n' ? (take(), nullptr) : WireSlots::find<T>(count(), is_given);
    }

    // For types that may have no default value.
    template <class T>
    TRANSGLOT_PLAIN T made() {
        if constexpr (WireBig<T>) {
            const char* digits = take();
            return T(std::string(digits, strcspn(digits, " \n")));
        } else if constexpr (WireKept<T>) {
            return *object<T>();
        } else if constexpr (std::is_pointer_v<T> && WireObject<std::remove_pointer_t<T>>) {
            return object<std::remove_pointer_t<T>>();
        } else if constexpr (requires { typename T::weak_type; }) {
            return shared<T>(object<typename T::element_type>());
        } else if constexpr (WirePointer<T>) {
            return T(object<std::remove_pointer_t<decltype(std::declval<const T&>().get())>>());
        } else {
            T value{};
            read(value);
            return value;
        }
    }

    // The slot keeps the object alive.
    template <class T, class Item>
    TRANSGLOT_PLAIN static T shared(Item* item) {
        return item ? *WireSlots::root(new T(item, [](Item*) {})) : nullptr;
    }

    template <class T>
    TRANSGLOT_PLAIN void read(T& value) {
        size_t length;
        if constexpr (WireMade<T> || WireBig<T>) {
            value = made<T>();
        } else if constexpr (WireAny<T>) {
            switch (kind()) {
                case 'n': value = (take(), T()); break;
                case 'b': value = T(made<bool>()); break;
                case 'i': value = T(made<int>()); break;
                case 'f': value = T(made<double>()); break;
                case 's': value = T(made<std::string>()); break;
                case 'r': value = T(object<typename T::Instance>()); break;
                default: value = T(made<std::vector<T>>());
            }
        } else if constexpr (WireCallable<T>) {
            const bool is_null = kind() == 'n';
            const char* word = take();
            if (!is_null) value = WireFunction<typename T::result_type>{word[0], word[1] - '0'};
        } else if constexpr (std::is_same_v<T, char>) {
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
            kind() == 'n' ? void(take()) : void(value.emplace(made<typename T::value_type>()));
        } else if constexpr (requires { std::tuple_size<T>::value; }) {
            take();
            std::apply([this](auto&... items) { (read(items), ...); }, value);
        } else if constexpr (requires { typename T::mapped_type; }) {
            for (length = count(); length > 0; length--) {
                auto key = made<typename T::key_type>();
                if constexpr (WireMade<typename T::mapped_type>) {
                    value.emplace(key, made<typename T::mapped_type>());
                } else {
                    read(value[key]);
                }
            }
        } else if constexpr (std::is_same_v<T, std::vector<typename T::value_type>> &&
                             !std::is_same_v<T, std::vector<bool>> && !WireMade<typename T::value_type>) {
            value = T(count());  // With no spare capacity, in which a stray index would go unseen.
            for (auto& item : value) read(item);
        } else {
            for (length = count(); length > 0; length--) {
                auto item = made<typename T::value_type>();
                if constexpr (requires { value.push(item); }) {
                    value.push(item);
                } else if constexpr (requires { value.push_back(std::move(item)); }) {
                    value.push_back(std::move(item));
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

    static constexpr size_t most_in_a_field = 256;
    static constexpr int deepest = 60, items_per_object = 8, most_classes = 256;

    struct Typed {
        const std::type_info* type;
        const void* object;
    };

    struct Description {
        const std::type_info* type;
        void (*write)(WireWriter&, const void*);
    };

    static inline Description descriptions[most_classes];
    static inline int description_count;

    char* json;
    size_t size;
    int items, depth;
    Typed* around;

    TRANSGLOT_PLAIN void prepare() {
        json = static_cast<char*>(CheckMemory::unsearched(capacity));
        around = static_cast<Typed*>(CheckMemory::unsearched(deepest * sizeof(Typed)));
    }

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
    TRANSGLOT_PLAIN size_t begin() { return items = depth = 0, size; }

    TRANSGLOT_PLAIN void end(size_t start) {
        if (items > most_items) {
            size = start;
            put("{\"opaque\":\"a huge value\"}");
        }
        put(",");
    }

    template <class T>
    TRANSGLOT_PLAIN static void describe() {
        if constexpr (std::is_polymorphic_v<T> && WireObject<T>) {
            descriptions[description_count++ % most_classes] = {&typeid(T), write_as<T>};
        }
    }

    template <class T>
    TRANSGLOT_PLAIN static void write_as(WireWriter& writer, const void* object) {
        writer.fields(*static_cast<const T*>(object));
    }

    template <class T>
    TRANSGLOT_PLAIN bool as_described(const T& value) {
        for (int i = 0; i < description_count && i < most_classes; i++) {
            if (descriptions[i].type == &typeid(value))
                return descriptions[i].write(*this, dynamic_cast<const void*>(&value)), true;
        }
        return false;
    }

    template <class T>
    TRANSGLOT_PLAIN void object(const T& value) {
        if constexpr (std::is_polymorphic_v<T>) {
            if (as_described(value)) return;
        }
        fields(value);
    }

    // Whether the method is of a class under check, and not of the library.
    template <WireObject Home>
    static void is_own(const char* (Home::*)() const noexcept);

    template <class T>
    TRANSGLOT_PLAIN void fields(const T& value) {
        if (!enter({&typeid(T), &value})) return;
        const char* name = T::checked_fields(*this, value);
        if constexpr (std::is_convertible_v<const T*, const std::exception*> && !requires { value.message; } &&
                      !requires { is_own(&T::what); }) {
            field("message", static_cast<const std::exception&>(value).what());
        }
        close("},"), put("\"class\":\"%s\"}", name), depth--;
    }

    TRANSGLOT_PLAIN bool enter(Typed entered) {
        for (int distance = 1; distance <= depth; distance++) {
            const Typed& outer = around[depth - distance];
            if (outer.type == entered.type && outer.object == entered.object)
                return put("{\"cycle\":%d}", distance), false;
        }
        items += depth < deepest ? items_per_object : most_items;
        if (items > most_items) return false;
        around[depth++] = entered;
        return put("{\"fields\":{"), true;
    }

    template <class Base, class T>
    TRANSGLOT_PLAIN void base(const T& value) {
        // Only this kind of cast reaches a private base.
        if constexpr (WireObject<Base>) Base::checked_fields(*this, (const Base&)value);
    }

    template <class T>
    TRANSGLOT_PLAIN void field(const char* name, const T& value) {
        put("\"%s\":", name);
        bool is_huge = false;
        if constexpr (!WireObject<T> && !std::is_same_v<T, std::string> && requires { std::size(value); }) {
            is_huge = std::size(value) > most_in_a_field;
        }
        is_huge ? put("{\"opaque\":\"a huge value\"}") : write(value);
        put(",");
    }

    template <class T>
    TRANSGLOT_PLAIN void pointed(const T* pointer) {
        if (!pointer) return put("null");
        CheckMemory::is_readable(pointer, 1) ? write(*pointer) : put("{\"opaque\":\"freed memory\"}");
    }

    template <class T, class... Held>
    TRANSGLOT_PLAIN void unboxed(const T& box) {
        using Instance = typename T::Instance;
        if (box == nullptr) return put("null");
        if (box.template holds<Instance*>() && as_described(*box.template as<Instance*>())) return;
        const bool is_known = ((box.template holds<Held>() && (write(box.template as<Held>()), true)) || ...);
        if (!is_known) put("{\"opaque\":\"an object\"}");
    }

    TRANSGLOT_PLAIN void constant(const std::type_info& type, long long number) {
        const char* name = Constants::name_of(type, number);
        name ? put("{\"enum\":\"%s\",\"number\":%lld}", name, number) : put("%lld", number);
    }

    template <class T>
    TRANSGLOT_PLAIN void write(const T& value) {
        items++;
        if constexpr (std::is_null_pointer_v<T> || std::is_same_v<T, std::ostream>) {
            put("null");
        } else if constexpr (WireCallable<T>) {
            const auto* function = value.template target<WireFunction<typename T::result_type>>();
            function ? put("%d", function->seed) : put(value ? "{\"opaque\":\"a function\"}" : "null");
        } else if constexpr (WireAny<T>) {
            unboxed<T, bool, char, int, long long, double, std::string, std::vector<T>, std::vector<int>,
                    std::vector<std::string>>(value);
        } else if constexpr (WireBig<T>) {
            put("%s", value.text().c_str());
        } else if constexpr (WireObject<T>) {
            object(value);
        } else if constexpr (std::is_enum_v<T>) {
            constant(typeid(T), static_cast<long long>(value));
        } else if constexpr (WireObject<std::remove_pointer_t<T>>) {
            pointed(value);
        } else if constexpr (WirePointer<T>) {
            pointed(value.get());
        } else if constexpr (requires { value.expired(), value.lock().get(); }) {
            pointed(value.lock().get());
        } else if constexpr (requires { T::less, T::greater; }) {
            put("%d", (value > 0) - (value < 0));
        } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::vector<bool>::reference>) {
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
            value && CheckMemory::is_readable(value, 1) ? text(value, strlen(value)) : pointed(value);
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
    TRANSGLOT_PLAIN T& get() { return value; }
};

template <class T>
struct WireArgument<Receiver<T>> {
    Receiver<T> value;

    TRANSGLOT_PLAIN void load(WireReader& reader) { value.object = reader.object<T>(false); }
    TRANSGLOT_PLAIN void save(WireWriter& writer) const { writer.pointed(value.object); }
    TRANSGLOT_PLAIN Receiver<T>& get() { return value; }
};

template <WireKept T>
    requires(!WireBig<T>)
struct WireArgument<T> {
    T* object;

    TRANSGLOT_PLAIN void load(WireReader& reader) { object = reader.object<T>(); }
    TRANSGLOT_PLAIN void save(WireWriter& writer) const { writer.pointed(object); }
    TRANSGLOT_PLAIN T& get() { return *object; }
};

template <WirePointer T>
struct WireArgument<T> {
    T* held;
    decltype(std::declval<const T&>().get()) first;

    TRANSGLOT_PLAIN void load(WireReader& reader) { held = new T(reader.made<T>()), first = held->get(); }
    TRANSGLOT_PLAIN void save(WireWriter& writer) const {
        writer.pointed(std::is_copy_constructible_v<T> || held->get() ? held->get() : first);
    }
    TRANSGLOT_PLAIN T& get() { return *held; }
};

template <std::same_as<std::ostream> T>
struct WireArgument<T> {
    WireStream buffer;
    T value{&buffer};

    TRANSGLOT_PLAIN void load(WireReader& reader) { reader.take(); }
    TRANSGLOT_PLAIN void save(WireWriter& writer) const { writer.write(value); }
    TRANSGLOT_PLAIN T& get() { return value; }
};

template <class Result, class... Parameters>
struct WireArgument<Result (*)(Parameters...)> {
    using Functions = WireFunctions<Result, Parameters...>;
    Result (*value)(Parameters...);
    int seed;

    TRANSGLOT_PLAIN void load(WireReader& reader) {
        const char* word = reader.take();
        Functions::kind = word[0], seed = word[1] - '0', value = Functions::all[seed];
    }
    TRANSGLOT_PLAIN void save(WireWriter& writer) const { writer.write(seed); }
    TRANSGLOT_PLAIN auto& get() { return value; }
};

// One object, or an array of copies.
template <WireObject T>
struct WireArgument<T*> {
    using Item = std::remove_const_t<T>;

    T* value;
    size_t length;
    char kind;

    TRANSGLOT_PLAIN void load(WireReader& reader) {
        if ((kind = reader.kind()) != 'l') return void(value = reader.object<T>());
        if constexpr (std::is_copy_constructible_v<Item>) {
            length = reader.count();
            Item* items = static_cast<Item*>(operator new(length * sizeof(Item)));
            for (size_t i = 0; i < length; i++) ::new (items + i) Item(*reader.object<Item>());
            value = items;
        }
    }

    TRANSGLOT_PLAIN void save(WireWriter& writer) const {
        if (kind != 'l') return writer.pointed(value);
        writer.put("[");
        for (size_t i = 0; i < length; i++) writer.write(value[i]), writer.put(",");
        writer.close("]");
    }

    TRANSGLOT_PLAIN T*& get() { return value; }
};

template <class T>
struct WireArgument<T*> {
    using Item = std::remove_const_t<T>;

    static constexpr bool has_rows = std::is_pointer_v<Item> && !WireMade<Item>;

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
        if (is_empty) __asan_poison_memory_region(value - 1, sizeof(Item));
        if constexpr (has_rows) {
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
            if constexpr (has_rows) {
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

    TRANSGLOT_PLAIN Item*& get() { return value; }
};

}  // namespace transglot
