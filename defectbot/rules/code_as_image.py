"""A picture shows source code.

Code in a screenshot cannot be searched, copied, compared or read aloud, and nobody keeps it up to date.

Faulty:

    docs/usage.md:   ![the call](example.png)

Repaired:

    docs/usage.md:   the same lines in a fenced code block

The rule is off by default, and needs the `image` extra. It looks at the PNG, JPEG, WebP and GIF
files that a change adds.

Not seen: code in a proportional font, a line or two of it, and photographs of a screen.
"""

from __future__ import annotations

import posixpath

from defectbot.core.findings import Severity, Site
from defectbot.rules.rule import Rule


def site_of(path: str, language: str) -> Site:
    return Site.of_file(
        RULE.name,
        path,
        posixpath.splitext(path)[1],
        f"this picture shows {language} code",
        "a picture",
        "code",
    )


RULE = Rule(
    name="code-as-image",
    cwe=None,
    summary="A picture shows source code.",
    hint="put the code there as text, in a fenced block or a file of its own",
    documentation=__doc__,
    default_severity=Severity.WARNING,
    propose=lambda body: (),
)
