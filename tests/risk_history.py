"""A small project with a past: six releases, in which the `parse` files are always being fixed."""

import subprocess

DAY = 86_400
FRAGILE = [f"src/parse{n}.c" for n in range(5)]
STABLE = [f"src/table{n}.c" for n in range(15)]


def source(path, version):
    name = path.removeprefix("src/").removesuffix(".c")
    if path in FRAGILE:
        body = f"    char *token = strtok(buffer, separator);\n    memcpy(buffer, token, size + {version});\n"
    else:
        body = f"    int total = 0;\n    while (size--) total += width * {version};\n"
    head = f"/* {name} */\nint {name}(char *buffer, int size) {{\n"
    return f"{head}{body}    return 0;\n}}\n\nvoid {name}_end(void) {{\n}}\n"


def commits():
    """As (message, files, tag)."""
    yield "Start", {path: source(path, 0) for path in FRAGILE + STABLE} | {"tests/t.c": "int t;\n"}, "v0"
    for release in range(1, 7):
        for path in FRAGILE:
            yield "Fix an overflow", {path: source(path, release), "tests/t.c": f"int t{release};\n"}, None
        yield "Widen a table", {STABLE[release]: source(STABLE[release], release)}, f"v{release}"


def write_history(repo, history, days_apart=10):
    """In one process. A file's text of None deletes it."""
    stream = []
    for number, (message, files, tag) in enumerate(history, 1):
        when = 1_600_000_000 + days_apart * DAY * number
        stream.append(
            f"commit refs/heads/main\nmark :{number}\ncommitter t <t@example.invalid> {when} +0000\n"
        )
        stream.append(f"data {len(message)}\n{message}\n")
        for path, text in files.items():
            stream.append(
                f"D {path}\n" if text is None else f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n"
            )
        stream.append(f"reset refs/tags/{tag}\nfrom :{number}\n" if tag else "")
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=repo.root, input="".join(stream).encode(), check=True
    )
    repo.git("reset", "--quiet", "--hard")


def label_rows(releases=4):
    rows = (f"v{n},{path},{int(path in FRAGILE)}\n" for n in range(releases) for path in FRAGILE + STABLE)
    return "revision,path,defective\n" + "".join(rows)
