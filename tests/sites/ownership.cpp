// What the flow proposes for ownership in C++, before any model.
#include <map>
#include <memory>
#include <stdexcept>
#include <vector>

struct Item { Item(); explicit Item(int price); int price() const; };
int next();

int bad_early_return() {
    Item *item = new Item;
    if (!item->price())
        return 0; // site: memory-leak
    delete item;
    return 1;
}

void bad_exception_skips_the_delete(int size) {
    char *buffer = new char[size];
    if (next())
        throw std::runtime_error("no data"); // site: memory-leak
    delete[] buffer;
}

void ok_smart_pointers_own_it() {
    std::unique_ptr<Item> first(new Item);
    auto *raw = new Item(2);
    std::shared_ptr<Item> second{raw};
    first.reset(new Item(3));
}

void ok_containers_keep_it(std::vector<Item *> &items, std::map<int, Item *> &index) {
    auto *first = new Item, *second = new Item;
    items.push_back(first);
    index[1] = second;
}

class Window : public QWidget {
    void ok_parent_adopts_it() {
        auto *label = new QLabel("total", this);
        label->setText("none");
        new Shortcut(this);
        auto *layout = new QVBoxLayout(frame());
        layout->addStretch();
    }

    void ok_member_keeps_it() { item_ = new Item; }

    void ok_closure_keeps_it() {
        auto *item = new Item;
        later([item] { delete item; });
    }

    Item *item_ = nullptr;
};

int bad_used_after_delete(Item *item) {
    delete item;
    return item->price(); // proved: use-after-free
}

void bad_iterator_is_advanced_after_erase(std::map<int, int> &prices) {
    for (auto entry = prices.begin(); entry != prices.end(); ++entry) // site: use-after-free
        if (entry->second == 0)
            prices.erase(entry);
}

void ok_erase_gives_the_next_iterator(std::map<int, int> &prices) {
    for (auto entry = prices.begin(); entry != prices.end();)
        if (entry->second == 0)
            entry = prices.erase(entry);
        else
            prices.erase(entry++);
}

class Counter {
public:
    Counter() : step_(1), limit_(9) {} // site: uninitialized-value
    explicit Counter(int step) : step_(step), limit_(9) { restart(); }
    int advance() { return total_ += step_; }

private:
    void restart() { total_ = 0; }
    int step_, limit_;
    int total_;
    bool paused_ = false;
};

int ok_scope_guard_frees_it(int size) {
    char *buffer = nullptr;
    auto guard = on_exit([&] { delete[] buffer; });
    buffer = new char[size];
    return next();
}

struct Session { Session() { sessions.push_back(this); } bool accept(); };

void ok_constructor_registers_the_object() {
    auto *session = new Session;
    if (!session->accept())
        delete session;
}

struct Tray {
    typedef void (*Callback)();
    Tray() : width_(1), height_(1) {}
    int area() { return width_ * height_ + sizeof(Callback); }
    int width_, height_;
#ifdef WITH_BADGE
    int badge() { return badge_; }
    int badge_;
#endif
};

void ok_queue_keeps_what_it_shows(Queue &queue) {
    Item *item = queue.oldest();
    if (next())
        return;
    delete item;
}

Item &ok_returned_by_reference() {
    Item *item = new Item;
    return *item;
}

void ok_linked_through_a_reference(Shelf &shelf) {
    Item *item = new Item;
    shelf.push_back(*item);
}

std::string bad_string_only_copies_it(const char *path) {
    char *text = strdup(path);
    std::string copy(text);
    return copy; // site: memory-leak
}

int ok_archive_fills_its_operands(SaveArchive &archive, Bits &bits) {
    int width, height, depth;
    archive << width << height;
    bits | depth;
    return width * height * depth;
}

int bad_smart_pointer_is_never_set() {
    std::unique_ptr<Shape> shape;
    return shape->sides; // proved: null-dereference
}

int bad_smart_pointer_was_reset(std::shared_ptr<Shape> shape) {
    shape.reset();
    return shape->sides; // proved: null-dereference
}

int bad_smart_pointer_was_moved(std::vector<std::unique_ptr<Shape>> &all, std::unique_ptr<Shape> shape) {
    all.push_back(std::move(shape));
    return shape->sides; // proved: null-dereference
}

int ok_smart_pointer_is_read_before_it_moves(Index &index, std::unique_ptr<Shape> shape) {
    index[shape->sides] = std::move(shape);
    shape.reset(new Shape);
    auto &&same = std::move(shape);
    std::unique_ptr<Shape> other;
    load(other);
    return shape->sides + other->sides;
}

string ok_string_holds_a_copy(char *text) {
    string copy;
    copy = text;
    free(text);
    return copy;
}
