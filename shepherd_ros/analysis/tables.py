"""Results as rows, each a dictionary with the same keys."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from shepherd_ros.analysis.exports import as_text
from shepherd_ros.core.files import create_text
from shepherd_ros.core.geometry import Array

Table = list[dict[str, Any]]


def column(rows: Table, key: str, **where: Any) -> Array:
    return np.array([row[key] for row in rows if all(row[k] == v for k, v in where.items())])


def write_table(rows: Table, path: Path) -> None:
    with create_text(path) as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        for row in rows:
            writer.writerow({key: _cell(value) for key, value in row.items()})


def _cell(value: object) -> object:
    return f"{value:.6g}" if isinstance(value, float) else as_text(value)
