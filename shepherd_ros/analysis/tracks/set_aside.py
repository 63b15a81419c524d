"""The rows that were not used, and why."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum

_NAMED = 5


class Fault(Enum):
    NO_POSITION = "with no position"
    NO_ANIMAL = "from a tag that was on no animal"
    MARKED = "that the file marks as not to be used"
    GARBLED = "that could not be read"
    IMPOSSIBLE_TIME = "with an impossible time"
    STRAY_TIME = "with a time far from all others"
    REPEATED_TIME = "with a repeated time"
    JUMP = "with an impossible jump"


class SetAside:
    def __init__(self) -> None:
        self._lots: list[tuple[Fault, str, Sequence[int]]] = []

    def add(self, fault: Fault, file: str, lines: Sequence[int]) -> None:
        self._lots += [(fault, file, lines)] * bool(len(lines))

    def rows(self) -> Iterator[tuple[str, int, str]]:
        """File, line and fault."""
        for fault, file, lines in self._lots:
            yield from ((file, line, fault.name.lower()) for line in lines)

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter[str]()
        for fault, _, lines in self._lots:
            counts[fault.name.lower()] += len(lines)
        return dict(counts)

    @property
    def notes(self) -> list[str]:
        notes, counts = [], self.counts
        for fault in (fault for fault in Fault if fault.name.lower() in counts):
            count = counts[fault.name.lower()]
            every = ((file, n) for own, file, lines in self._lots if own is fault for n in lines)
            first = itertools.groupby(itertools.islice(every, _NAMED), key=lambda row: row[0])
            where = "; ".join(
                f"{file}, line {', '.join(str(n) for _, n in rows)}" for file, rows in first
            )
            more = f"; and {count - _NAMED:,} more" * (count > _NAMED)
            what = (
                f"1 row {fault.value} was" if count == 1 else f"{count:,} rows {fault.value} were"
            )
            notes.append(f"{what} left out ({where}{more}).")
        return notes
