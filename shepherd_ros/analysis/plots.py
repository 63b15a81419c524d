"""The plots of a report, one above another on one clock."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from shepherd_ros.analysis.metrics import Metrics

#: Where the clock begins and ends, as shares of the picture's width.
LEFT, RIGHT = 0.07, 0.99
COLOURS = ("#1f5a85", "#d95f02", "#1b9e77", "#7570b3", "#e7298a", "#66a61e", "#a6761d", "#666666")
_TITLES = {
    "hull_area": "Hull area ({}²)",
    "gate_distance": "Centroid to the gate or goal ({})",
    "speed": "Mean speed ({}/s)",
    "polarisation": "Polarisation",
    "spread": "Spread ({})",
    "hull_vertices": "Hull vertices",
    "in_view": "Animals in view",
}


def draw_plots(runs: Mapping[str, Sequence[Metrics]], units: str, path: Path) -> None:
    tables = [dict(zip(Metrics._fields, np.array(rows).T, strict=True)) for rows in runs.values()]
    keys = [key for key in _TITLES if any(np.isfinite(table[key]).any() for table in tables)]
    height = 1.25 * len(keys) + 0.6
    figure = Figure(figsize=(10, height))
    figure.subplots_adjust(LEFT, 0.5 / height, RIGHT, 1 - 0.3 / height, hspace=0.42)
    panels = figure.subplots(len(keys), sharex=True)
    for panel, key in zip(panels, keys, strict=True):
        for index, table in enumerate(tables):
            t, colour = table["t"] - table["t"][0], COLOURS[index % len(COLOURS)]
            panel.plot(t, table[key], color=colour, lw=1.2, marker="o" if len(t) == 1 else "")
        panel.set_title(_TITLES[key].format(units), loc="left", fontsize=10, pad=3)
        panel.set_ylim(0, 1.05 if key == "polarisation" else 1.05 * max(panel.get_ylim()[1], 0.01))
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.3)
    longest = max(table["t"][-1] - table["t"][0] for table in tables)
    panels[-1].set(xlabel="Time from the first frame (s)", xlim=(0, longest or 1))
    figure.savefig(path, dpi=120)
