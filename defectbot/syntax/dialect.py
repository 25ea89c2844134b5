"""Rewrites extensions that the grammars lack into plain code with the same flow."""

from __future__ import annotations

from collections.abc import Iterable
from zlib import crc32

from defectbot.syntax import prelude
from defectbot.syntax.tokens import STRING, Token, closer, is_name, written_at

UNUSED_MARK = "__defectbot_unused"

_ATTRIBUTES = frozenset({"__attribute__", "__attribute", "__declspec", "alignas", "_Alignas"})
_EXCUSES = frozenset({"unused", "__unused__", "maybe_unused", "cleanup", "__cleanup__", "uninitialized"})
_TYPE_OPERATORS = frozenset({"typeof", "__typeof__", "__typeof", "typeof_unqual", "decltype"})
_ASSEMBLY = frozenset({"asm", "__asm__", "__asm", "_asm"})
_TRIGGERS = _ATTRIBUTES | _TYPE_OPERATORS | _ASSEMBLY | {"[", "...", "goto", "&&", "->*", "}", STRING}
_TRIGGERS |= {
    "emit",
    "foreach",
    "forever",
    "_Generic",
    "sizeof",
    "restrict",
    "register",
    "operator",
    "unsigned",
}
_BEFORE_OPERAND = frozenset({"=", "(", ",", "{", "?", ":", "return"})


def made(texts: Iterable[str], beside: Token) -> list[Token]:
    """Tokens that nobody wrote, placed at a neighbour as a macro's are."""
    origin = ~written_at(beside)
    return [(text, origin) for text in texts]


def opaque_call(name: str, tokens: list[Token], beside: Token) -> list[Token]:
    """A call whose arguments are the variables that `tokens` may name."""
    call = made([name, "("], beside)
    for index, token in enumerate(tokens):
        if is_name(token[0]) and (not index or tokens[index - 1][0] not in (".", "->", "::")):
            call += [token, *made(",", beside)]
    return call[: -1 if len(call) > 2 else None] + made(")", beside)


def plain(tokens: list[Token], cpp: bool) -> list[Token]:
    """Attributes that excuse a variable leave `UNUSED_MARK`; all others go."""
    output: list[Token] = []
    resume = 0
    for index, token in enumerate(tokens):
        if index >= resume:
            if token[0] in _TRIGGERS and index + 1 < len(tokens):
                resume = _rewrite(tokens, index, output, cpp)
            else:
                if token[0] == "}" and output and output[-1][0] == ":":
                    output += made(";", token)
                output.append(token)
    return output


def _rewrite(tokens: list[Token], index: int, output: list[Token], cpp: bool) -> int:
    """Appends the replacement for what starts at `index`, and says where to go on."""
    token = tokens[index]
    text, following = token[0], tokens[index + 1][0]
    previous = output[-1][0] if output else ""
    if (text in _ATTRIBUTES and following == "(") or (text == following == "["):
        end = closer(tokens, index + (text != "["))
        output += _attribute(tokens[index : end + 1])
        return end + 1
    if text in _TYPE_OPERATORS and following == "(":
        output += made([prelude.ANY_TYPE], token)
        return closer(tokens, index + 1) + 1
    if text == "sizeof" and following == "(":
        return _size(tokens, index, output)
    if text in _ASSEMBLY or text == "_Generic":
        return _opaque(tokens, index, output)
    if text == STRING:
        return _string(tokens, index, output)
    if text == "..." and (is_name(following) or following[0].isdigit() or following in "(-"):
        return _range(tokens, index, output)
    if text == "goto" and following == "*":
        end = next((at for at in range(index, len(tokens)) if tokens[at][0] == ";"), index + 2)
        output += [*made([prelude.COMPUTED_GOTO, "("], token), *tokens[index + 2 : end], *made(")", token)]
        return end
    if text == "&&" and previous in _BEFORE_OPERAND and is_name(following):
        output += made([prelude.ANY_VALUE], token)
        return index + 2
    if text == "foreach" and following == "(":
        return _foreach(tokens, index, output)
    if cpp and text == "operator" and not following.isidentifier():
        output.append(("operator_", token[1]))
        return index + (3 if following in ("(", "[") else 2)
    if cpp and text == "[" and previous == "delete" and following == "]":
        return index + 2
    if text == "[" and previous == "*":  # `new T *[count]`
        output[-1] = token
    elif text == "unsigned" and following == "(":
        output.append(("int", token[1]))
    elif text == "forever" and following == "{":
        output += made(["for", "(", ";", ";", ")"], token)
    elif text == "->*":
        output.append(("+", token[1]))
    elif text == "}" and previous == ":":
        output += [*made(";", token), token]
    elif not (text in ("emit", "restrict", "register") and following.isidentifier()):
        output.append(token)
    return index + 1


def _size(tokens: list[Token], index: int, output: list[Token]) -> int:
    """Nothing in it is evaluated, and macros put the oddest types there. Equal operands stay equal."""
    end = closer(tokens, index + 1)
    if end + 1 < len(tokens) and tokens[end + 1][0] in ("[", "->", "."):
        output.append(tokens[index])
        return index + 1
    operand = "".join(text for text, _ in tokens[index + 2 : end])
    output += [tokens[index], *made(["(", f"size_{crc32(operand.encode())}", ")"], tokens[index])]
    return end + 1


def _attribute(tokens: list[Token]) -> list[Token]:
    texts = [text for text, _ in tokens]
    if "assume" in texts:
        start = texts.index("assume") + 1
        return [*made(["__builtin_assume"], tokens[0]), *tokens[start : closer(tokens, start) + 1]]
    return made([UNUSED_MARK], tokens[0]) if _EXCUSES.intersection(texts) else []


def _opaque(tokens: list[Token], index: int, output: list[Token]) -> int:
    start = index + 1
    while start < len(tokens) - 1 and tokens[start][0] in ("volatile", "__volatile", "inline", "goto"):
        start += 1
    if tokens[start][0] not in ("(", "{"):
        output.append(tokens[index])
        return index + 1
    end = closer(tokens, start)
    names_a_register = tokens[index][0] in _ASSEMBLY and bool(output) and is_name(output[-1][0])
    if not names_a_register:
        output += opaque_call(prelude.UNKNOWN_CODE, tokens[start:end], tokens[index])
    if tokens[start][0] == "{":
        output += made(";", tokens[index])
    return end + 1


def _string(tokens: list[Token], index: int, output: list[Token]) -> int:
    """Names next to a string are unseen macros such as PRIu64, and part of it."""
    while output and is_name(output[-1][0]):
        output.pop()
    if not output or output[-1][0] != STRING:
        output.append(tokens[index])
    index += 1
    while index < len(tokens) - 1 and is_name(tokens[index][0]):
        index = closer(tokens, index + 1) + 1 if tokens[index + 1][0] == "(" else index + 1
    return index


def _range(tokens: list[Token], index: int, output: list[Token]) -> int:
    """`case 1 ... 5:` and `[1 ... 5] =`; any other ellipsis stays."""
    for start in range(len(output) - 1, max(len(output) - 12, -1), -1):
        if output[start][0] in ("case", "["):
            stop = ":" if output[start][0] == "case" else "]"
            output[start + 1 :] = made([prelude.ANY_VALUE], tokens[index])
            return next((at for at in range(index, len(tokens)) if tokens[at][0] == stop), index + 1)
        if output[start][0] in (";", "{", ",", "]", "sizeof"):
            break
    output.append(tokens[index])
    return index + 1


def _foreach(tokens: list[Token], index: int, output: list[Token]) -> int:
    """Qt's and Boost's `foreach (Type name, range)` is a range loop."""
    end = closer(tokens, index + 1)
    inside = tokens[index + 2 : end]
    texts = [text for text, _ in inside]
    if "," not in texts[2:] or texts[1] == "," or ";" in (text for text, _ in tokens[end + 1 : end + 2]):
        output.append(tokens[index])
        return index + 1
    comma = texts.index(",")
    output += [("for", tokens[index][1]), tokens[index + 1], *inside[:comma], *made(":", inside[comma])]
    return index + 3 + comma
