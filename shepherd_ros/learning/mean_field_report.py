"""Sets a trained leader against a random one and none, on swarms of single agents."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from shepherd_ros.analysis.tables import Table, write_table
from shepherd_ros.core.files import create
from shepherd_ros.core.geometry import Array
from shepherd_ros.learning.mean_field import LEADERS, Board, lead

SEEDS = range(1000, 1100)
_SETTLED = 100  # steps at the end, over which it is judged


def report(target: Array, table: Array, swarms: Sequence[int], folder: Path) -> Table:
    board, rows = Board.of(target), []
    figure = Figure(figsize=(13, 3.2 * len(swarms)), constrained_layout=True)
    panels = figure.subplots(len(swarms), 4, squeeze=False)
    for agents, (curves, *maps) in zip(swarms, panels, strict=True):
        for kind, (leader, style) in enumerate(zip(LEADERS, ("-", "--", ":"), strict=True)):
            runs = np.array([lead(board, table, kind, agents, seed) for seed in SEEDS])
            misplaced = np.abs(runs - board.target).sum(axis=2) / 2
            curves.plot(misplaced.mean(axis=0), style, label=f"leader: {leader}")
            final = misplaced[:, -_SETTLED:].mean(axis=1)
            error = final.std() / np.sqrt(len(final))
            measured = {"misplaced": round(final.mean(), 4), "standard_error": round(error, 4)}
            rows.append({"agents": agents, "leader": leader} | measured)
            if not kind:
                shown = {"one start": runs[0, 0], "its end": runs[0, -1], "target": board.target}
        curves.set(title=f"{agents:,} agents", xlabel="step", ylabel="share misplaced", ylim=0)
        curves.legend(frameon=False, fontsize=8)
        darkest = 1.6 * np.max(list(shown.values()))  # which no cell reaches, so its text shows
        for panel, (title, shares) in zip(maps, shown.items(), strict=True):
            grid = shares.reshape(target.shape)
            panel.imshow(grid, cmap="Blues", origin="lower", vmin=0, vmax=darkest)
            for (row, place), share in np.ndenumerate(grid):
                panel.text(place, row, f"{share:.0%}", ha="center", va="center")
            panel.set(title=title, xticks=[], yticks=[])
    with create(folder / "mean-field.png") as file:
        figure.savefig(file, dpi=80)
    write_table(rows, folder / "mean-field.csv")
    with create(folder / "leader.npz") as file:
        np.savez_compressed(file, version=1, table=table, target=target)
    return rows
