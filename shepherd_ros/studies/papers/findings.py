"""What a study hands back, and the files that are made of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shepherd_ros.analysis.tables import Table, column, write_table
from shepherd_ros.core.files import create, write_whole
from shepherd_ros.core.geometry import Array


@dataclass(frozen=True)
class Claim:
    claim: str
    holds: bool | np.bool_
    evidence: str
    #: The likely reason, should it fail.
    doubt: str = "There are few runs, so this may be chance: try --full."

    def as_json(self) -> dict[str, Any]:
        said = {"claim": self.claim, "holds": bool(self.holds), "evidence": self.evidence}
        return said | {"likely_reason": None if self.holds else self.doubt}

    def __str__(self) -> str:
        lines = [f"{'holds' if self.holds else 'FAILS'}  {self.claim}", self.evidence]
        return "\n       ".join(lines if self.holds else [*lines, self.doubt])


@dataclass(frozen=True)
class Findings:
    claims: list[Claim]
    #: By the stem of each one's file.
    tables: Mapping[str, Table]
    figure: Figure
    #: What to say besides the claims, and further keys of the JSON.
    notes: tuple[str, ...] = ()
    more: Mapping[str, Any] = field(default_factory=dict)
    #: Further files' text, by name.
    files: Mapping[str, str] = field(default_factory=dict)

    def write(self, name: str, folder: Path) -> None:
        with create(folder / f"{name}.png") as picture:
            self.figure.savefig(picture, dpi=80)
        claims = [claim.as_json() for claim in self.claims]
        for stem, rows in {**self.tables, "claims": claims}.items():
            write_table(rows, folder / f"{stem}.csv")
        for file, text in self.files.items():
            write_whole(folder / file, text)


def panels(title: str, rows: int, columns: int) -> tuple[Figure, Array]:
    figure = Figure(figsize=(4.2 * columns, 3.3 * rows + 0.4), constrained_layout=True)
    figure.suptitle(title)
    axes = figure.subplots(rows, columns, squeeze=False).ravel()
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def lines(axes: Axes, rows: Table, x: str, y: str, by: str, **where: Any) -> None:
    """A line for each value of `by`, with the markers told apart in grey too."""
    for name, marker in zip(dict.fromkeys(column(rows, by, **where)), "os^Dv", strict=False):
        points = (column(rows, key, **where, **{by: name}) for key in (x, y))
        axes.plot(*points, marker=marker, markersize=4, label=name)
    axes.legend(frameon=False, fontsize=8)


def falls(values: Iterable[float]) -> bool:
    return all(later < earlier for earlier, later in pairwise(values))


def listed(values: Iterable[float], style: str = ".3g") -> str:
    return ", ".join(format(value, style) for value in values)
