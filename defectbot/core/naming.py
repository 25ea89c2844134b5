"""What a function's name suggests. It orders work, and is evidence where no definition can be read."""

from __future__ import annotations

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_RELEASING = re.compile(
    r"\w*free|free\w*|destroy|destruct|delete|del|release|unref|decref|\w*close|close\w+|dispose|dealloc\w*"
    r"|finali[sz]e|fini|finally|defer|cleanup|discard|drop"
)
_KEEPING = re.compile(
    r"add\w*|append|prepend|insert|push|set\w*|put|attach|register|(en)?queue|link|store|take|own|adopt|emplace"
    r"|reset|assign|new|create|make|init|start|post|submit|send|connect|schedule|install|replace|bind|steal"
    r"|consume|transfer|give|move|wrap|ref|retain|show|exec|run|thread|spawn|cache|save|async|later|remove"
    r"|done|finish|end|complete|clear|realloc\w*|resize|swap|return|\w*xchg|\w*exch\w*|cas|relink"
)
_READING = re.compile(
    r"size|len|length|count|is|has|\w*printf?|log|\w*cmp|compare|equals?|read|write|find|lookup|valid|dump|debug"
    r"|error|warn|warning|trace|contains|exists|match|nonblock\w*|cloexec"
)
_BORROWING = frozenset({"find", "lookup", "search", "first", "next", "last", "peek", "cast", "entry"})
_ACQUIRING = re.compile(r"\w*alloc\w*|new|create|\w*dup|clone|\w*open\w*|acquire")
_FINAL = re.compile(
    r"(?i)(^|_)(x?die|panic|fatal|fail|abort|bug|unreachable|not_?reached|throw|raise)"
    r"(f|x|v|_?(err(or)?|msg|exception))?$"
    r"|^_*(die|panic|fatal|throw)|assert.*fail|fail.*assert|(^|_)(error|err|usage|and)_?exit$|^(return|goto)_"
)
_TROUBLE = re.compile(
    r"(?i)err|fail|fatal|die|exit|quit|abort|panic|usage|help|throw|raise|bug|oom|bad|mem|stop"
)


def unqualified(name: str) -> str:
    """Without its class or namespace, and without the mark of a method or a pointer."""
    return name.rpartition("::")[2].lstrip(".*")


@lru_cache(maxsize=2**14)
def words_of(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(unqualified(name)))


@lru_cache(maxsize=2**14)
def sounds_releasing(name: str) -> bool:
    return any(map(_RELEASING.fullmatch, words_of(name)))


def sounds_keeping(name: str) -> bool:
    return any(map(_KEEPING.fullmatch, words_of(name)))


def sounds_reading(name: str) -> bool:
    return any(map(_READING.fullmatch, words_of(name)))


def sounds_borrowing(name: str) -> bool:
    return not _BORROWING.isdisjoint(words_of(name))


def sounds_acquiring(name: str) -> bool:
    return any(map(_ACQUIRING.fullmatch, words_of(name))) and not sounds_releasing(name)


def sounds_final(name: str) -> bool:
    return bool(_FINAL.search(unqualified(name)))


def sounds_like_trouble(name: str) -> bool:
    return bool(_TROUBLE.search(unqualified(name)))
