"""A site for the tests of the stages that come after the analysis."""

from defectbot.core.findings import Site

SITE = Site(
    rule="null-dereference",
    path="src/a.c",
    function="f",
    variable="p",
    line=1,
    column=1,
    length=1,
    message="`p` is null here",
    label="dereferenced here",
    evidence=(),
    proved=False,
    statement="* p = 1 ;",
    shape="* $ = 1 ;",
    facts={},
    contexts=(),
)
