//: make_heap push_heap pop_heap
template <class T>
void rise(std::vector<T>& items, int at, int top) {
    for (; at > top && items[(at - 1) / 2] < items[at]; at = (at - 1) / 2) std::swap(items[at], items[(at - 1) / 2]);
}

/** The item goes down to a leaf and then up again, which leaves the heap as GCC's library does. */
template <class T>
void sink(std::vector<T>& items, int top, int count) {
    int at = top;
    for (int child = 2 * at + 1; child < count; child = 2 * at + 1) {
        if (child + 1 < count && !(items[child + 1] < items[child])) child++;
        std::swap(items[at], items[child]);
        at = child;
    }
    rise(items, at, top);
}

template <class T>
void make_heap(std::vector<T>& items) {
    for (int top = int(items.size()) / 2 - 1; top >= 0; top--) sink(items, top, items.size());
}

template <class T>
void push_heap(std::vector<T>& items) {
    rise(items, int(items.size()) - 1, 0);
}

template <class T>
void pop_heap(std::vector<T>& items) {
    std::swap(items[0], items[items.size() - 1]);
    sink(items, 0, int(items.size()) - 1);
}

//: list

/** A ring of nodes, one of which marks the end. */
template <class T>
class LinkedList {
    ListNode<T>* mark;
    int count = 0;

    void link(ListNode<T>* node, ListNode<T>* next) {
        node->previous = next->previous;
        node->next = next;
        next->previous->next = node;
        next->previous = node;
        count++;
    }

    void unlink(ListNode<T>* node) {
        node->previous->next = node->next;
        node->next->previous = node->previous;
        count--;
    }

public:
    typedef ListPosition<T> iterator;
    typedef ListPosition<T> const_iterator;
    typedef T value_type;

    LinkedList() : mark(new ListNode<T>()) { clear(); }
    LinkedList(std::initializer_list<T> values) : LinkedList() {
        for (const T& value : values) push_back(value);
    }
    LinkedList(const LinkedList& other) : LinkedList() {
        for (ListNode<T>* node = other.mark->next; node != other.mark; node = node->next) push_back(node->value);
    }

    int size() const { return count; }
    bool empty() const { return count == 0; }
    iterator begin() const { return iterator(mark->next); }
    iterator end() const { return iterator(mark); }
    T& front() { return mark->next->value; }
    T& back() { return mark->previous->value; }
    void push_front(const T& value) { insert(begin(), value); }
    void push_back(const T& value) { insert(end(), value); }
    void pop_front() { unlink(mark->next); }
    void pop_back() { unlink(mark->previous); }

    void clear() {
        mark->previous = mark;
        mark->next = mark;
        count = 0;
    }

    iterator insert(const iterator& at, const T& value) {
        ListNode<T>* node = new ListNode<T>();
        node->value = value;
        link(node, at.node);
        return iterator(node);
    }

    iterator erase(const iterator& at) {
        unlink(at.node);
        return iterator(at.node->next);
    }

    void splice(const iterator& at, LinkedList& other, const iterator& moved) {
        if (at.node != moved.node) {
            other.unlink(moved.node);
            link(moved.node, at.node);
        }
    }
};

template <class T>
struct ListNode {
    T value;
    ListNode* previous;
    ListNode* next;
};

template <class T>
struct ListPosition {
    ListNode<T>* node;

    explicit ListPosition(ListNode<T>* node = nullptr) : node(node) {}
    T& operator*() const { return node->value; }
    bool operator==(const ListPosition& other) const { return node == other.node; }
    ListPosition& operator++() {
        node = node->next;
        return *this;
    }
    ListPosition& operator--() {
        node = node->previous;
        return *this;
    }
};
