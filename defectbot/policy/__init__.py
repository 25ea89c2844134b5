"""What a project wants reported: its configuration, its suppression comments, and severities."""

from defectbot.core.settings import Settings
from defectbot.policy.severity import decide
from defectbot.policy.suppressions import Suppressions

__all__ = ["Suppressions", "decide", "load_settings"]


def load_settings(text: str | None, name: str) -> Settings:
    """Reads a configuration file, or gives the defaults for None. A mistake raises `UsageError`."""
    if text is None:
        return Settings()
    # Imported late, so that a project without the file does not wait for PyYAML.
    from defectbot.policy.configuration import parse_settings

    return parse_settings(text, name)
