"""What a project wants reported: its configuration, its suppression comments, and severities."""

from defectbot.core.errors import UsageError
from defectbot.core.settings import Settings
from defectbot.policy.severity import decide, with_distinct_fingerprints
from defectbot.policy.suppressions import Suppressions

CONFIGURATION_FILE = ".defectbot.yml"

__all__ = ["CONFIGURATION_FILE", "Suppressions", "decide", "load_settings", "with_distinct_fingerprints"]


def load_settings(content: bytes | None, name: str) -> Settings:
    """Reads a configuration file, or gives the defaults for None. A mistake raises `UsageError`."""
    if content is None:
        return Settings()
    # Imported late, so that a project without the file does not wait for PyYAML.
    from defectbot.policy.configuration import parse_settings

    try:
        return parse_settings(content.decode("utf-8-sig"), name)
    except UnicodeDecodeError as error:
        raise UsageError(f"{name}: not valid UTF-8; save it in that encoding") from error
