"""The plots of a report, one above another on one clock."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from shepherd_ros.analysis.clock import unit_for
from shepherd_ros.analysis.metrics import Metrics
from shepherd_ros.core.files import write_whole
from shepherd_ros.core.geometry import Array
from shepherd_ros.core.values import CriticCost

T = TypeVar("T")


class Layout(NamedTuple):
    inches: float
    dpi: int
    #: Where the clock begins and ends, as shares of the picture's width.
    left: float
    right: float


#: A phone gets a picture of its own, since the other's labels would shrink to nothing.
WIDE, NARROW = Layout(10, 120, 0.07, 0.99), Layout(3.8, 190, 0.15, 0.97)
COLOURS = ("#1f5a85", "#d95f02", "#1b9e77", "#7570b3", "#e7298a", "#66a61e", "#a6761d", "#666666")
_MOST_ROBOTS, _LONGEST_NAME = 6, 40
_TITLES = {
    "hull_area": "Hull area ({}²)",
    "gate_distance": "Centroid to the gate or goal ({})",
    "speed": "Mean speed ({}/s)",
    "polarisation": "Polarisation",
    "spread": "Spread ({})",
    "hull_vertices": "Hull vertices",
    "in_view": "Animals in view",
}


def embedded(draw: Callable[[T, Layout], Figure], what: T, path: Path) -> dict[str, str]:
    """Writes the wide picture, and gives both as a page embeds them."""
    pictures = {}
    for name, layout in {"wide": WIDE, "narrow": NARROW}.items():
        draw(what, layout).savefig(picture := io.BytesIO(), dpi=layout.dpi)
        pictures[name] = picture.getvalue()
    write_whole(path, pictures["wide"])
    return {name: base64.b64encode(png).decode() for name, png in pictures.items()}


def _broken_at_gaps(rows: Sequence[tuple[int, Metrics]]) -> dict[str, Array]:
    values = np.array([row for _, row in rows], float)
    values[:, 0] -= values[0, 0]
    gaps = np.diff([spell for spell, _ in rows]).nonzero()[0] + 1
    return dict(zip(Metrics._fields, np.insert(values, gaps, np.nan, axis=0).T, strict=True))


def metrics_figure(
    given: tuple[Mapping[str, Sequence[tuple[int, Metrics]]], str], layout: Layout
) -> Figure:
    """Of each run's rows, each with the number of gaps before it; and of their unit."""
    runs, units = given
    tables = [_broken_at_gaps(rows) for rows in runs.values()]
    keys = [key for key in _TITLES if any(np.isfinite(table[key]).any() for table in tables)]
    longest = max(table["t"][-1] for table in tables)
    (unit, seconds), across = unit_for(longest), max(1, int(layout.inches / 3.3))
    legend = 0.24 * -(-len(runs) // across) + 0.1 if len(runs) > 1 else 0.0
    height = 1.25 * len(keys) + 0.6 + legend
    figure = Figure(figsize=(layout.inches, height))
    top = 1 - (0.3 + legend) / height
    figure.subplots_adjust(layout.left, 0.5 / height, layout.right, top, hspace=0.42)
    panels = figure.subplots(len(keys), sharex=True)
    for panel, key in zip(panels, keys, strict=True):
        for table, colour in zip(tables, COLOURS, strict=False):
            known = np.pad(np.isfinite(table[key]), 1)
            dots = known[1:-1] & ~known[:-2] & ~known[2:]  # which no line would show
            dots[-1] |= len(runs) > 1
            style = {"lw": 1.2, "marker": "o", "ms": 4, "markevery": dots, "clip_on": False}
            panel.plot(table["t"] / seconds, table[key], color=colour, **style)
        panel.set_title(_TITLES[key].format(units), loc="left", fontsize=10, pad=3)
        panel.set_ylim(0, 1.05 if key == "polarisation" else 1.05 * max(panel.get_ylim()[1], 0.01))
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.3)
    panels[-1].set(xlabel=f"Time from the first frame ({unit})", xlim=(0, longest / seconds or 1))
    if legend:
        names = [" " + _plain(name[-_LONGEST_NAME:]) for name in runs]  # a first _ would hide one
        figure.legend(panels[0].lines, names, loc="upper left", ncol=across, frameon=False)
    return figure


def critics_figure(
    robots: Mapping[str, Sequence[tuple[float, dict[str, CriticCost]]]], layout: Layout
) -> Figure:
    """What each critic charged for standing still, less what it charged for the chosen move."""
    shown = list(robots.items())[:_MOST_ROBOTS]
    names = list(dict.fromkeys(name for _, rows in shown for _, costs in rows for name in costs))
    figure = Figure(
        figsize=(layout.inches, 2.6 * len(shown) + 7 / layout.inches), layout="constrained"
    )
    panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
    for panel, (robot, rows) in zip(panels, shown, strict=True):
        times = np.array([t for t, _ in rows])
        width = np.median(np.diff(times)) if len(times) > 1 else 1.0
        above, below = np.zeros((2, len(rows)))
        for index, name in enumerate(names):
            chosen, still = np.array([costs.get(name, (0.0, 0.0)) for _, costs in rows]).T
            saved, colour = still - chosen, colormaps["Paired"](index % 12)
            base = np.where(saved > 0, above, below)
            # Stairs, with a gap wherever the optimiser did not choose the move.
            edges = np.column_stack([times, times + width, times + width]).ravel()
            low, high = (np.column_stack([v, v, v + np.nan]).ravel() for v in (base, base + saved))
            label = _plain(name) if panel is panels[0] else None
            panel.fill_between(edges, low, high, color=colour, lw=0, label=label)
            above, below = above + saved.clip(min=0), below + saved.clip(max=0)
        title = f"{_plain(robot)}: for the move, and against it (m)"
        panel.set_title(title, loc="left", fontsize=10, pad=3)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.3)
    panels[-1].set_xlabel("Time (s)")
    panels[0].legend(
        ncol=int(layout.inches / 1.6),
        fontsize=9,
        frameon=False,
        loc="lower left",
        bbox_to_anchor=(-0.05, 1.1),
    )
    return figure


def _plain(text: str) -> str:
    """So that matplotlib does not take it for mathematics."""
    return text.replace("$", r"\$")
