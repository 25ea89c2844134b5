"""A file, directory or socket is opened, and on some path it is never closed.

A process may hold only so many descriptors. After that, every attempt to open one fails.

Faulty:

    int fd = open(path, O_RDONLY);
    if (fd < 0)
        return -1;
    if (fstat(fd, &status) < 0)
        return -1;

Repaired:

    if (fstat(fd, &status) < 0) {
        close(fd);
        return -1;
    }

Not seen: the ends of a pipe or a socket pair, locks, and a descriptor in a member that its owner
never closes.
"""

from functools import partial

from defectbot.core.findings import Severity
from defectbot.rules.leaks import proposals_of
from defectbot.rules.rule import Rule

RULE = Rule(
    name="resource-leak",
    cwe=775,
    summary="A file, directory or socket is opened, and on some path it is never closed.",
    hint="close it on this path too, or hand it to an owner",
    documentation=__doc__,
    default_severity=Severity.ERROR,
    propose=partial(proposals_of, is_memory=False),
)
