"""What to review first, by the base branch's risk model. Nothing that goes wrong here fails the job."""

from __future__ import annotations

from collections.abc import Callable

from defectbot.change import Change, CommitTree, Repository
from defectbot.core.device import Device
from defectbot.core.errors import UsageError
from defectbot.core.settings import Settings
from defectbot.github.results import Priority
from defectbot.risk.model import Model
from defectbot.risk.ranking import ranked_change
from defectbot.risk.recipe import FACT_ENCODERS, needing_the_extra
from defectbot.risk.sources import Sources
from defectbot.stack import with_deep_stack
from defectbot.versions import reason_for

MOST_LISTED = 5


def priorities(
    repository: Repository, change: Change, settings: Settings, device: Device, deepen: Callable[[], None]
) -> tuple[list[Priority], list[str]]:
    """With the reasons why some or all could not be ranked."""
    assert settings.risk_model and isinstance(change.attributes, CommitTree)
    sources = Sources(repository, settings, device, None)
    try:
        content = change.attributes.read_through_links(settings.risk_model)
        if content is None:
            raise UsageError(f"{settings.risk_model}: the base branch has no such file")
        model = Model.parse(content, settings.risk_model)
        if set(model.recipe.encoders) & set(FACT_ENCODERS):
            deepen()
        with needing_the_extra():
            ranking = with_deep_stack(lambda: ranked_change(sources, model, change))
    except Exception as error:
        return [], [str(error) if isinstance(error, UsageError) else reason_for(error)]
    first = [
        Priority(each.path, each.line, each.function, each.probability, each.reasons)
        for each in ranking[:MOST_LISTED]
    ]
    return first, [f"{path}: {reason}" for path, reason in sorted(sources.skipped.items())]
