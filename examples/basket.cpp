// One planted defect, beside a function that only looks like it.
#include <iostream>
#include <stdexcept>

struct Item { int price; };

int price_or_warning(const Item *item) {
    if (item == nullptr)
        std::cerr << "no item\n";
    return item->price;
}

int price_or_exception(const Item *item) {
    if (item == nullptr)
        throw std::invalid_argument("no item");
    return item->price;
}
