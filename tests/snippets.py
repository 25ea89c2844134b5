"""Small C functions whose verdicts are proved, and so do not depend on the model."""


def faulty(name="first", variable="p"):
    """Four lines, with a null dereference on the second."""
    return f"int {name}(int *{variable}) {{\n    if (!{variable}) return *{variable};\n    return 0;\n}}\n"


def sound(name="second", value=1):
    """Three lines."""
    return f"int {name}(void) {{\n    return {value};\n}}\n"
