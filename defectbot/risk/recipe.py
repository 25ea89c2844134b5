"""The choices that make a risk model. The command line reads this, so it imports nothing heavy."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass

from defectbot.core.installation import needing

FACT_ENCODERS = ("history", "labels")
CONTENT_ENCODERS = ("paths", "tree", "transformer", "doc2vec")
ENCODERS = FACT_ENCODERS + CONTENT_ENCODERS
CLASSIFIERS = ("logistic", "forest", "svm", "mlp", "narrowing-mlp", "network")
TRANSFORMER = "microsoft/codebert-base-mlm"
_EXTRA = ("gensim", "matplotlib", "pygments", "sklearn", "torch", "transformers")

FIX_PATTERN = (
    r"(?i)^(?!.*\b(typos?|spelling|\w*docs?|documentation|comments?|warnings?|whitespace|indentation|style"
    r"|build|compil\w+|tests?|lint)\b)"
    r".*(\b(fix(e[sd]|ing)?|bug(fix)?s?|crash\w*|leaks?|wrong(ly)?|incorrect(ly)?|broken|regression|fail(s|ure)"
    r"|overflow|segfault|throws|npe|deadlock|uninitiali[sz]ed|use.after.free)\b|\B(?-i:Exception|Error)\b)"
)


@dataclass(frozen=True)
class Recipe:
    encoders: tuple[str, ...]
    classifier: str | None = None
    transformer: str = TRANSFORMER
    fixes: str = FIX_PATTERN
    """Finds the subject lines of bug-fixing commits."""
    last: int | None = None
    """How many of the latest releases to learn from, if not all."""

    @property
    def chosen_classifier(self) -> str:
        """The default is what measured best with those encoders."""
        return self.classifier or ("logistic" if self.encoders == ("history",) else "forest")


def needing_the_extra() -> AbstractContextManager[None]:
    return needing(_EXTRA, "{} is missing; install the `risk` extra: pip install '.[risk]'")
