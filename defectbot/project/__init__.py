"""What other files say: headers, types and what callees do."""

from defectbot.project.files import OutlineCache
from defectbot.project.project import Project
from defectbot.project.unit import FunctionSpan, Gap, Unit

__all__ = ["FunctionSpan", "Gap", "OutlineCache", "Project", "Unit"]
