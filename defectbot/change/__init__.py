"""What is to be checked: the staged change, a range or some paths, as views before and after."""

from defectbot.change.commits import CommitTree, IndexTree
from defectbot.change.comparison import Change, Parent
from defectbot.change.diffs import UnresolvedConflicts, commit_change, range_change, staged_change
from defectbot.change.paths import path_change
from defectbot.change.repository import Repository

__all__ = [
    "Change",
    "CommitTree",
    "IndexTree",
    "Parent",
    "Repository",
    "UnresolvedConflicts",
    "commit_change",
    "path_change",
    "range_change",
    "staged_change",
]
