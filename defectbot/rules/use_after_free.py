"""Memory or a handle is used on a path that has already released it.

By then it may belong to something else, so the use reads rubbish or corrupts other data. Such
defects are often exploitable. The release may be inside a callee, or the `erase` of an iterator.

Faulty:

    for (; node; node = node->next)
        free(node);

Repaired:

    while (node) {
        struct node *next = node->next;
        free(node);
        node = next;
    }

Not seen: a pointer that one function frees and another later reads from a member or a global, an
object whose last reference is dropped, and pointers into a container that has grown.
"""

from functools import partial

from defectbot.core.findings import Severity
from defectbot.rules.reuses import proposals_of
from defectbot.rules.rule import Rule

RULE = Rule(
    name="use-after-free",
    cwe=416,
    summary="Memory or a handle is used on a path that has already released it.",
    hint="finish with it before the release, or leave this path after it",
    documentation=__doc__,
    default_severity=Severity.ERROR,
    propose=partial(proposals_of, releases=False),
)
