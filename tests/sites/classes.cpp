// What the flow proposes in C++, before any model.
#include <algorithm>
#include <memory>
#include <sstream>
#include <vector>

struct Item { int price; int cost() const; };
struct Watcher { explicit Watcher(int &value); void poll(); };
int next();
void by_value(int value);
void by_const_reference(const int &value);
void by_reference(int &value);

class Shelf {
public:
    explicit Shelf(Item *item) : first_{item}, count_(1) {
        if (!item)
            count_ = item->price; // proved: null-dereference
    }

    bool operator<(const Item *other) const {
        return other == nullptr && other->price; // proved: null-dereference
    }

    int ok_member_is_loaded_by_a_method() {
        if (!first_)
            load();
        return first_->price;
    }

private:
    void load();
    Item *first_;
    int count_;
};

template <typename T, typename = std::vector<std::pair<T, int>>>
auto bad_template_with_a_trailing_type(T *item) noexcept -> decltype(item->cost()) {
    return item ? 0 : item->cost(); // proved: null-dereference
}

int bad_smart_pointer(const std::unique_ptr<Item> &item) {
    if (!item)
        return item->price; // proved: null-dereference
    return 0;
}

void bad_inside_a_lambda(std::vector<Item *> &items) {
    std::for_each(items.begin(), items.end(), [](Item *item) {
        if (!item)
            by_value(item->price); // proved: null-dereference
    });
}

void bad_passed_by_value() {
    int price;
    by_value(price); // site: uninitialized-value
}

int ok_passed_by_reference() {
    int price;
    by_reference(price);
    return price;
}

int ok_unseen_method_may_take_a_reference(Source &source) {
    int price;
    source.read(price);
    return price;
}

int ok_extracted_from_a_stream(std::istringstream &input) {
    int width, height;
    input >> width >> height;
    return width * height;
}

int ok_container_is_not_empty(const std::vector<int> &prices) {
    int last;
    if (prices.empty())
        return 0;
    for (int price : prices)
        last = price;
    return last;
}

int bad_handler_skips_the_assignment() {
    int price;
    try {
        price = next();
    } catch (...) {
        by_value(0);
    }
    return price; // site: uninitialized-value
}

int ok_handler_throws_again() {
    int price;
    try {
        price = next();
    } catch (...) {
        throw;
    }
    return price;
}

void ok_object_keeps_a_reference() {
    int progress = 0;
    Watcher watcher(progress);
    progress = next();
    watcher.poll();
}

void ok_lambda_reads_it_later() {
    int price = 0;
    auto show = [&price] { by_value(price); };
    price = next();
    show();
}

void ok_assignment_to_a_reference(int &out) { out = next(); }

void ok_maybe_unused() { [[maybe_unused]] int price = next(); }

int bad_deduced_result_is_lost() {
    auto price = next(); // site: dead-store
    price = next();
    return price;
}

TEST(Shelf, ok_assertion_of_a_test_framework) {
    Item *item = nullptr;
    if (next())
        item = &spare;
    ASSERT_TRUE(item != nullptr);
    EXPECT_EQ(item->price, 0);
}

struct Hooks { int (*on_sale)(int); };

int bad_member_is_a_function_pointer(Hooks *hooks) {
    if (!hooks->on_sale)
        by_value(0);
    return hooks->on_sale(1); // site: null-dereference
}

long bad_unseen_c_typedef(long base) {
    vendor_word_t offset;
    long address = base + offset; // proved: uninitialized-value
    vendor_offset(&offset);
    return address + offset;
}

int ok_iterator_is_reset_with_a_number(Cursor start) {
    start = 0;
    return *start;
}

struct Registry {
    enum { CAPACITY = 8 };
    static int count();
};

int ok_static_members_need_no_object() {
    Registry *registry = nullptr;
    return registry->count() + registry->CAPACITY;
}
