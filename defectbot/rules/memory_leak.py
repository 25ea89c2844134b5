"""Memory is allocated, and on some path the last pointer to it is lost.

A leak on a path that input can trigger lets a long-running program grow until it is killed.
Allocators and their releases are found by reading the project's own wrappers.

Faulty:

    char *line = malloc(256);
    if (!fgets(line, 256, in))
        return -1;

Repaired:

    char *line = malloc(256);
    if (!fgets(line, 256, in)) {
        free(line);
        return -1;
    }

Memory that is returned, stored in a member, a container or a smart pointer, given a cleanup
attribute or a Qt parent, or still held when `main` returns, is not lost.

Not seen: a member that its owner's destructor forgets, a reference count that is not dropped, and a
leak through an exception that a callee throws.
"""

from functools import partial

from defectbot.core.findings import Severity
from defectbot.rules.leaks import proposals_of
from defectbot.rules.rule import Rule

RULE = Rule(
    name="memory-leak",
    cwe=401,
    summary="Memory is allocated, and on some path the last pointer to it is lost.",
    hint="free it on this path too, or hand it to an owner",
    documentation=__doc__,
    default_severity=Severity.ERROR,
    propose=partial(proposals_of, is_memory=True),
)
