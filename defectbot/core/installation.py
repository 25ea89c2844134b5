"""What is installed."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from defectbot.core.errors import UsageError


def installed_version(package: str) -> str:
    # Late, because the import takes longer than checking a small commit.
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version(package)
    except PackageNotFoundError:
        return "(not installed)"


@contextmanager
def needing(packages: Collection[str], advice: str) -> Iterator[None]:
    """A failure to import one of an extra's packages becomes the advice, in which `{}` is the module."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in packages:
            raise
        raise UsageError(advice.format(error.name)) from error
