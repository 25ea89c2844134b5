"""Source text without its comments."""

from __future__ import annotations

import re
from pathlib import Path

from pygments.lexers import find_lexer_class_for_filename

from defectbot.core.errors import Unanalysable
from defectbot.core.tree import SOURCE_SUFFIXES

# Pygments reads these too, but a hundred times slower.
_LIKE_C = (*SOURCE_SUFFIXES, ".java")
_LITERAL_OR_COMMENT = re.compile(
    r'''("""(?:[^\\]|\\.)*?(?:"""|\Z) | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.){1,10}')
      | /\*.*?(?:\*/|\Z) | //[^\n]*''',
    re.DOTALL | re.VERBOSE,
)
_COMMENT = re.compile(r"Token\.(?:Comment(?!\.Preproc)|Literal\.String\.Doc)")


def without_comments(path: str, text: str) -> str:
    if path.endswith(_LIKE_C):
        return _LITERAL_OR_COMMENT.sub(lambda match: match[1] or " ", text)
    lexer = find_lexer_class_for_filename(Path(path).name)
    if lexer is None:
        raise Unanalysable("its language is unknown, so its comments cannot be stripped")
    return "".join(value for kind, value in lexer().get_tokens(text) if not _COMMENT.match(str(kind)))
