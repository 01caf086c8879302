"""What became of each case, as lines of a log and as counts by kind."""

import json
from collections import Counter, defaultdict
from typing import NamedTuple

from verdicts import FAILURES, Outcome

_SIZES = (6, 50, 500, 5_000)
_MOST_SEEDS_SHOWN = 30


class Record(NamedTuple):
    seed: int
    outcome: str
    #: Processor time, with the drawing and the judge.
    seconds: float
    family: str
    query: str
    set_kind: str
    reading: str
    states: int
    #: For a failure, what went wrong and a script that repeats it.
    report: str = ""

    @property
    def size(self):
        return f"up to {next(size for size in _SIZES if self.states <= size):5,}"

    def line(self):
        return json.dumps(self._asdict()) + "\n"


def read(paths):
    """The records in some logs. The last one of a seed counts, and a line that was cut doesn't."""
    lines = (line for path in paths if path.exists() for line in path.read_text().splitlines())
    records = (Record(**json.loads(line)) for line in lines if line.endswith("}"))
    return list({record.seed: record for record in records}.values())


def summary(records):
    """A table of outcomes for each way to group the cases, and the seeds that didn't pass."""
    headings = ["cases", *Outcome, "ms each"]
    lines = []
    for field in ("family", "query", "set_kind", "reading", "size"):
        groups = defaultdict(list)
        for record in records:
            groups[getattr(record, field)].append(record)
        lines.append(_row(field.replace("_kind", "").upper(), headings, headings))
        lines += [_row(name, _counts(groups[name]), headings) for name in sorted(groups)]
        lines.append("")
    lines.append(_row("ALL", _counts(records), headings))
    for outcome in (Outcome.FLOAT_LIMIT, Outcome.SEARCH_LIMIT, *FAILURES):
        if seeds := sorted(record.seed for record in records if record.outcome == outcome):
            more = " ..." * (len(seeds) > _MOST_SEEDS_SHOWN)
            lines.append(f"{outcome}, seeds: {' '.join(map(str, seeds[:_MOST_SEEDS_SHOWN]))}{more}")
    return "\n".join(lines)


def _counts(records):
    outcomes = Counter(record.outcome for record in records)
    milliseconds = 1000 * sum(record.seconds for record in records) / max(len(records), 1)
    return [len(records), *(outcomes[outcome] for outcome in Outcome), f"{milliseconds:.1f}"]


def _row(name, cells, headings):
    widths = (max(len(heading), 6) + 2 for heading in headings)
    return f"{name:20}" + "".join(f"{cell:>{width}}" for cell, width in zip(cells, widths))
