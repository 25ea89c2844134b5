"""Memory or a handle is released twice on one path.

A second `free` corrupts the allocator. A second `close` may close a file that another part of the
program has opened meanwhile.

Faulty:

    if (parse(frame) < 0)
        free(frame);
    free(frame);

Repaired:

    if (parse(frame) < 0) {
        free(frame);
        return;
    }
    free(frame);

Not seen: a member that is freed and later freed again with its owner, and reference counts.
"""

from functools import partial

from defectbot.core.findings import Severity
from defectbot.rules.reuses import proposals_of
from defectbot.rules.rule import Rule

RULE = Rule(
    name="double-free",
    cwe=415,
    summary="Memory or a handle is released twice on one path.",
    hint="leave after the first release, or clear the variable there",
    documentation=__doc__,
    default_severity=Severity.ERROR,
    propose=partial(proposals_of, releases=True),
)
