"""What other files say: headers, types and what callees do."""

from defectbot.project.project import Cache, Project
from defectbot.project.unit import FunctionSpan, Gap, Unit

__all__ = ["Cache", "FunctionSpan", "Gap", "Project", "Unit"]
