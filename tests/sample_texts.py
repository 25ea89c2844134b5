"""Ordinary files of a few languages."""

C = """\
#include <stdio.h>
#include <stdlib.h>

struct queue {
    int *items;
    size_t count;
};

static int total(const struct queue *queue)
{
    int sum = 0;
    for (size_t i = 0; i < queue->count; i++)
        sum += queue->items[i];
    return sum;
}

int report(struct queue *queue)
{
    if (queue == NULL)
        return -1;
    printf("%d\\n", total(queue));
    free(queue->items);
    return 0;
}
"""
CPP = """\
#include <string>
#include <vector>

namespace shop {

class Basket {
public:
    void add(const std::string &name) { names_.push_back(name); }
    std::size_t size() const { return names_.size(); }

private:
    std::vector<std::string> names_;
};

bool is_empty(const Basket &basket) {
    return basket.size() == 0;
}

}  // namespace shop
"""
PYTHON = '''\
import json
import sys


def load(path):
    """Reads the settings."""
    with open(path) as file:
        return json.load(file)


def main():
    for name, value in sorted(load(sys.argv[1]).items()):
        if value is not None:
            print(f"{name}={value}")


if __name__ == "__main__":
    main()
'''
SHELL = """\
#!/bin/sh
set -eu

target="${1:-build}"
if [ ! -d "$target" ]; then
    mkdir -p "$target"
fi

for file in src/*.c; do
    name=$(basename "$file" .c)
    echo "compiling $name" >&2
    cc -c "$file" -o "$target/$name.o" || exit 1
done
echo done
"""
ERROR_PAGE = """\
<html>
<head><title>404 Not Found</title></head>
<body>
<h1>Not Found</h1>
</body>
</html>
"""
PROSE = """\
Thank you for trying the program.

It reads a list of names and prints them in order. If a name occurs twice, only the first
is kept. We would be glad to hear of anything that goes wrong, and of what you use it for.
Please say which version you have when you write to us, and which system you run it on.

That is all there is to it.
"""
JSON = (
    "{\n"
    + "".join(f'  "item{n}": {{"price": {n}, "tags": ["new", "sale"]}},\n' for n in range(20))
    + '  "end": null\n}\n'
)
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
