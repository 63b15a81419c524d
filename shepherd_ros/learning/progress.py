"""The table and the plot of a policy's training."""

from pathlib import Path

from matplotlib.figure import Figure

from shepherd_ros.analysis.plots import COLOURS
from shepherd_ros.analysis.tables import Table, column, write_table
from shepherd_ros.core.files import create
from shepherd_ros.learning.lessons import STAGES


def write_progress(log: Table, folder: Path) -> None:
    write_table(log, folder / "training.csv")
    figure = Figure(figsize=(8, 3.6), constrained_layout=True)
    axes = figure.subplots()
    for stage in sorted(set(column(log, "stage"))):
        points = (column(log, key, stage=stage) for key in ("steps", "success"))
        axes.plot(*points, ".-", color=COLOURS[stage - 1], label=f"{stage}: {STAGES[stage - 1]}")
    exams = [row for row in log if row["stage_four"] is not None]
    points = (column(exams, key) for key in ("steps", "stage_four"))
    axes.plot(*points, "ks--", markersize=4, label="stage 4, without exploring")
    axes.set(xlabel="steps", ylabel="share of episodes that succeed", ylim=(0, 1.02))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, fontsize=8)
    with create(folder / "training.png") as file:
        figure.savefig(file, dpi=90)
