// The objects that the steps of a script make and pass on.
namespace transglot {

template <class T>
concept WirePointer = requires(const T& held) {
    held.operator->();
    requires std::is_pointer_v<decltype(held.get())>;
};

// The rules' helper for values of any type, which crosses as what it holds.
template <class T>
concept WireAny = requires(const T& held) { held.template holds<typename T::Instance*>(); };

// The harness adds the tag to each class of the code under check. Some of those only stand in for a container.
template <class T>
concept WireObject = requires { typename T::checked_tag; } && !WirePointer<T> && !WireAny<T> &&
                     !requires(const T& keyed) { keyed.begin(), sizeof(typename T::key_type); };

template <class T>
concept WireKept = WireObject<T> || std::is_enum_v<T>;

template <class T>
struct Receiver {
    T* object;
};

template <class T>
struct WireOwner {
    T* object;

    TRANSGLOT_PLAIN T* get() const { return object; }
    T* operator->() const;
    TRANSGLOT_PLAIN ~WireOwner() {
        if constexpr (requires { delete object; }) delete object;
    }
};

template <class T>
TRANSGLOT_PLAIN auto own(T* object) {
    if constexpr (requires { object->weak_from_this(); }) {
        return std::shared_ptr<T>(object);
    } else {
        return WireOwner<T>{object};
    }
}

template <class T>
auto items_of(T& range) {
    std::vector<std::remove_cvref_t<decltype(*range.begin())>> items;
    for (auto at = range.begin(); at != range.end() && items.size() < 6000; ++at) items.push_back(*at);
    return items;
}

// A pointer to an object of a class that is called `Iterator`, or derives from one.
template <class T>
concept WireIterator = requires(T pointer) {
    typename std::remove_cvref_t<decltype(*pointer)>::Iterator;
    pointer->next();
    requires requires { pointer->has_next(); } || requires { pointer->hasNext(); };
};

template <WireIterator T>
auto drained(const T& rest) {
    const auto has_next = [&] {
        if constexpr (requires { rest->has_next(); }) return rest->has_next();
        else return rest->hasNext();
    };
    std::vector<std::remove_cvref_t<decltype(rest->next())>> items;
    while (items.size() < 6000 && has_next()) items.push_back(rest->next());
    return items;
}

// An iterator made from an index, which follows it.
template <class Iterator>
struct cursor {
    int& index;
    Iterator start, now;

    cursor(int& index, Iterator start) : index(index), start(start), now(start + index) {}
    ~cursor() { index = now - start; }
    Iterator& at() { return now; }
};

struct Constants {
    struct Named {
        const std::type_info* type;
        long long number;
        const char* name;
    };

    static constexpr int most = 1024;
    static inline Named all[most];
    static inline int size;

    template <class T>
    TRANSGLOT_PLAIN static void add(T value, const char* name) {
        if (size < most) all[size++] = {&typeid(T), static_cast<long long>(value), name};
    }

    TRANSGLOT_PLAIN static const char* name_of(const std::type_info& type, long long number) {
        for (int i = 0; i < size; i++) {
            if (all[i].type == &type && all[i].number == number) return all[i].name;
        }
        return nullptr;
    }
};

struct WireSlots {
    struct Slot {
        void *object, *holder;
        const std::type_info* type;
        void (*throw_object)(void*), (*destroy_holder)(void*);
    };

    struct OfAnotherClass {};

    static constexpr int most_slots = 1024, most_roots = 4096;
    static inline Slot slots[most_slots];
    // A script's arguments and results last as long as it does, since objects may refer to them.
    static inline void* roots[most_roots];
    static inline int root_count;

    TRANSGLOT_PLAIN static void clear() { memset(slots, 0, sizeof slots), root_count = 0; }

    template <class T>
    TRANSGLOT_PLAIN static T* root(T* block) {
        return roots[root_count++ % most_roots] = block, block;
    }

    template <class Holder>
    TRANSGLOT_PLAIN static void keep(int number, Holder* holder) {
        using Held = std::remove_cvref_t<decltype(holder->value)>;
        if constexpr (WirePointer<Held>) {
            place(number, holder, holder->value.get());
        } else if constexpr (WireObject<std::remove_pointer_t<Held>> && std::is_pointer_v<Held>) {
            place(number, root(holder), holder->value), slots[number].holder = nullptr;
        } else if constexpr (WireKept<Held>) {
            place(number, holder, &holder->value);
        }
    }

    template <class Holder, class T>
    TRANSGLOT_PLAIN static void place(int number, Holder* holder, const T* object) {
        slots[number] = {const_cast<T*>(object), holder, &typeid(T), throw_as<T>, destroy<Holder>};
    }

    template <class T>
    TRANSGLOT_PLAIN static void throw_as(void* object) {
        throw static_cast<T*>(object);
    }

    template <class Holder>
    TRANSGLOT_PLAIN static void destroy(void* holder) {
        delete static_cast<Holder*>(holder);
    }

    // Whoever is given an object may own it or point to it, so only a mere receiver is ever destroyed.
    template <class T>
    TRANSGLOT_PLAIN static T* find(int number, bool is_given) {
        Slot& slot = slots[number];
        if (is_given && slot.holder) root(slot.holder), slot.holder = nullptr;
        if (slot.type == &typeid(T)) return static_cast<T*>(slot.object);
        // Only a handler can convert to a base class when the derived one is not known.
        try {
            if (slot.type) slot.throw_object(slot.object);
        } catch (T* base) {
            return base;
        } catch (...) {
        }
        throw OfAnotherClass();
    }

    TRANSGLOT_PLAIN static void release() {
        for (int number = most_slots; number-- > 0;) {
            const Slot slot = slots[number];
            slots[number] = {};
            if (slot.holder) slot.destroy_holder(slot.holder);
        }
    }
};

}  // namespace transglot
