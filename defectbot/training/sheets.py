"""Audit sheets, and the answers to them. A sheet shows nothing of what the flow proved or the model said."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from defectbot.core.errors import UsageError
from defectbot.core.files import write_atomically
from defectbot.training.corpus import Clone, read_table
from defectbot.training.labels import VERDICTS, Audit, Place, read_audits, write_audits, write_table
from defectbot.training.revisions import Observation, mentions

KEY_FILE = "key.csv"
MAX_SOURCE_LINES = 80
MAX_LINE_LENGTH = 200
SIGNATURE_LINES = 4
SURROUNDING_LINES = 3

INSTRUCTIONS = """\
Judge each site, reading its callers, callees and macros where the function alone does not decide it.
Answer with one line a site, `id,verdict,reason`, where the verdict is

  true      some real execution or build configuration has the defect, and a maintainer would accept the
            repair (assertions hold; a dead store is true unless it is a defensive idiom)
  harmless  literally true, but an idiom or a guard that nobody would change
  false     it cannot happen, or you cannot show how

In the source, `>` marks the site and `*` the steps of its evidence.
"""


def site_id(place: Place) -> str:
    """Derived from the place, so that answers cannot be recorded against the wrong draw."""
    return hashlib.sha256(repr(tuple(place)).encode()).hexdigest()[:7]


def write_sheets(drawn: Sequence[Observation], clones: Sequence[Clone], folder: Path, sheets: int) -> None:
    if (folder / KEY_FILE).exists():
        raise UsageError(f"{folder} already holds a draw, whose answers need its key; choose another folder")
    by_name = {clone.name: clone for clone in clones}
    ordered = sorted(drawn, key=lambda observation: observation.place)
    entries = []
    for each in tqdm(ordered, desc="sample", unit="site"):
        source = by_name[each.project].git("cat-file", "blob", f"{each.commit}:{each.site.path}")
        entries.append(_entry(each, ["", *source.split("\n")]))
    for index in range(sheets):
        # Runs of neighbours, so that one auditor gets to know a project.
        part = entries[index * len(entries) // sheets : (index + 1) * len(entries) // sheets]
        text = "\n".join([INSTRUCTIONS, *part])
        write_atomically(folder / f"sheet-{index + 1:02}.txt", text.encode(errors="replace"))
    write_table(folder / KEY_FILE, ("id", *Place._fields), [(site_id(o.place), *o.place) for o in ordered])
    counts = Counter(observation.site.rule for observation in drawn)
    print(
        f"{len(drawn)} sites on {sheets} sheets in {folder}",
        *(f"{n} {r}" for r, n in counts.items()),
        sep="; ",
    )


def record(folder: Path, answer_files: Sequence[Path], destination: Path) -> None:
    """Merges answers into an audit. A new verdict on a site replaces the old one."""
    key = {row["id"]: Place.from_row(row) for row in read_table(folder / KEY_FILE, ("id", *Place._fields))}
    audits = read_audits(destination) if destination.exists() else {}
    for path in answer_files:
        audits |= _read_answers(path, key)
    write_audits(destination, audits)
    unanswered = [name for name, place in key.items() if place not in audits]
    print(
        f"{destination} holds {len(audits)} verdicts; {len(unanswered)} of this draw are unanswered",
        *unanswered,
    )


def _read_answers(path: Path, key: dict[str, Place]) -> dict[Place, Audit]:
    if not path.is_file():
        raise UsageError(f"{path}: no such file")
    answers = {}
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        fields = [field.strip().strip('"') for field in line.split(",", 2)]
        if fields in ([""], ["id", "verdict", "reason"]):
            continue
        if len(fields) < 3 or fields[1].lower() not in VERDICTS:
            raise UsageError(f"{path}:{number}: expected `id,{'|'.join(VERDICTS)},reason`")
        if fields[0] not in key:
            raise UsageError(f'{path}:{number}: "{fields[0]}" is not a site of this draw')
        answers[key[fields[0]]] = Audit(fields[1].lower(), fields[2])
    return answers


def _entry(observation: Observation, text: Sequence[str]) -> str:
    site = observation.site
    lines = [
        f"=== {site_id(observation.place)}  {site.rule}: {site.message}",
        f"{observation.project} {observation.commit} {site.path}:{site.line} in {site.function}",
        *(f"  {f'{step.path}:' if step.path else 'line '}{step.line}: {step.note}" for step in site.evidence),
    ]
    marks = {step.line: "*" for step in site.evidence if not step.path} | {site.line: ">"}
    shown = lines_to_show(observation, text)
    for previous, number in zip([shown[0] - 1, *shown], shown, strict=False):
        if number > previous + 1:
            lines.append(f"       [{number - previous - 1} lines left out]")
        lines.append(
            f"{marks.get(number, ' ')}{number:5} {text[number].expandtabs(4)[:MAX_LINE_LENGTH]}".rstrip()
        )
    if shown[-1] < observation.function_lines[-1]:
        lines.append(f"       [{observation.function_lines[-1] - shown[-1]} lines left out]")
    return "\n".join(lines) + "\n"


def lines_to_show(observation: Observation, text: Sequence[str]) -> list[int]:
    """The whole function or, of a long one, the lines that say most about the variable."""
    site, body = observation.site, observation.function_lines
    witness = [site.line, *(step.line for step in site.evidence if step.line in body and not step.path)]
    uses = [number for number in body if mentions(text[number], site.variable)]
    essential = [*witness, *uses[:1]]

    def rank(number: int) -> tuple[int, int]:
        from_essential = min(abs(number - other) for other in essential)
        from_use = min(abs(number - other) for other in (*witness, *uses))
        if from_essential <= SURROUNDING_LINES or number < body.start + SIGNATURE_LINES:
            return (0, from_essential)
        if from_use <= 1:
            return (1, from_essential)
        return (2 if min(witness) <= number <= max(witness) else 3, from_use)

    return sorted(sorted(body, key=rank)[:MAX_SOURCE_LINES])
