"""The table and the plot that `bench tactics` leaves."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from shepherd_ros.analysis.tables import write_table
from shepherd_ros.benchmarks.fixtures.fields import TASKS
from shepherd_ros.benchmarks.tactics import ALL, OURS, TUNED, Comparison
from shepherd_ros.core.files import create

_MEASURES = {
    "success": ("success, with 95% interval (%)", 100),
    "time_s": ("mean time (s); failure is the limit", 1),
    "path_m": ("path (m)", 1),
    "running_fraction": ("time running (%)", 100),
    "min_distance_m": ("closest approach (m)", 1),
}


def write(comparison: Comparison, folder: Path) -> None:
    write_table(comparison.rows(), folder / "tactics.csv")
    tactics, summaries = comparison.names(0), comparison.summaries()
    colours = ["#d95f02" if t == OURS else "#2c6fa8" if TUNED in t else "#9aa5ad" for t in tactics]
    figure = Figure(figsize=(14, 2 + 0.5 * len(tactics)), constrained_layout=True)
    panels = figure.subplots(len(TASKS), len(_MEASURES), sharex="col", sharey=True)
    for task, row in zip(TASKS, panels, strict=True):
        these = [summaries[tactic, ALL, task] for tactic in tactics]
        for axes, (key, (label, scale)) in zip(row, _MEASURES.items(), strict=True):
            axes.barh(tactics, [scale * getattr(each, key) for each in these], color=colours)
            axes.set_xlabel(label if task == TASKS[-1] else "")
            axes.spines[["top", "right"]].set_visible(False)
        bounds = 100 * np.array([(each.success_low, each.success_high) for each in these])
        row[0].hlines(tactics, *bounds.T, color="black")
        row[0].set_ylabel(f"{task} ({these[0].runs} runs each)")
    panels[0, 0].invert_yaxis()
    figure.suptitle(f"Simulated flocks: {', '.join(comparison.names(1))}")
    with create(folder / "tactics.png") as file:
        figure.savefig(file, dpi=90)
