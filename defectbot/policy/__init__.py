"""What a project wants reported: its configuration, suppression comments, baseline and severities."""

from defectbot.core.errors import UsageError
from defectbot.core.settings import Settings
from defectbot.policy.baseline import BASELINE_FILE, Baseline
from defectbot.policy.judgement import Judge

CONFIGURATION_FILE = ".defectbot.yml"

__all__ = ["BASELINE_FILE", "CONFIGURATION_FILE", "Baseline", "Judge", "load_settings"]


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
