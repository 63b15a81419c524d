"""The page that `shepherd analyze` writes."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shepherd_ros.analysis.metrics import Metrics, write_metrics

_INK = "#1f5a85"


def summarise(rows: Sequence[Metrics], animals: int) -> dict[str, Any]:
    return {
        "frames": len(rows),
        "animals": animals,
        "duration_s": round(rows[-1].t - rows[0].t, 6),
        "units": "m",
        "hull_area_mean": round(float(np.mean([row.hull_area for row in rows])), 4),
        "spread_mean": round(float(np.mean([row.spread for row in rows])), 4),
    }


def write_report(
    title: str, rows: Sequence[Metrics], summary: dict[str, Any], notes: list[str], folder: Path
) -> None:
    write_metrics(rows, folder / "metrics.csv")
    _plots(rows).savefig(folder / "metrics.png", dpi=110)
    plots = base64.b64encode((folder / "metrics.png").read_bytes()).decode()
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("shepherd_ros.analysis", "."), autoescape=True
    )
    page = pages.get_template("report.html").render(
        title=title, plots=plots, notes=notes, **summary
    )
    (folder / "report.html").write_text(page, encoding="utf-8", errors="replace")


def _plots(rows: Sequence[Metrics]) -> Figure:
    t, _, area, vertices, x, y, spread = np.array(rows).T
    figure = Figure(figsize=(10, 6.5), constrained_layout=True)
    panels = figure.subplots(2, 2).ravel()
    series = {"Hull area (m²)": area, "Hull vertices": vertices, "Spread (m)": spread}
    for panel, (label, values) in zip(panels, series.items(), strict=False):
        panel.plot(t - t[0], values, color=_INK, marker="o" if len(t) == 1 else "")
        panel.set(title=label, xlabel="Time from the first frame (s)", ylim=(0, None))
    panels[1].yaxis.set_major_locator(MaxNLocator(integer=True))
    path = panels[3]
    path.plot(x, y, color=_INK)
    path.plot(x[0], y[0], "o", color=_INK, markerfacecolor="white", label="start")
    path.plot(x[-1], y[-1], "o", color=_INK, label="end")
    path.set(title="Centroid", xlabel="x (m)", ylabel="y (m)")
    path.set_aspect("equal", adjustable="datalim")
    path.legend(frameon=False)
    for panel in panels:
        panel.grid(alpha=0.3)
    return figure
