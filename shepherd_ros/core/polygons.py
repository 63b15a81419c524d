"""What an outline that a user gives must satisfy."""

from collections.abc import Sequence

import numpy as np
from shapely import geometry
from shapely.validation import explain_validity

from shepherd_ros.core.errors import InputError

MAX_CORNERS = 5000
MAX_EXTENT = 5000.0  # m


def check_polygon(outline: Sequence[Sequence[float]], key: str) -> None:
    if len({tuple(corner) for corner in outline}) < 3:
        raise InputError(f"{key}: a polygon needs at least 3 different corners")
    if len(outline) > MAX_CORNERS:
        raise InputError(f"{key}: {len(outline):,} corners is over the limit of {MAX_CORNERS:,}")
    if (extent := np.ptp(outline, axis=0).max()) > MAX_EXTENT:
        raise InputError(f"{key}: {extent:,.0f} m across is over the limit of {MAX_EXTENT:,.0f} m")
    polygon = geometry.Polygon(outline)
    if not polygon.is_valid:
        raise InputError(
            f"{key}: the outline crosses itself or has no area ({explain_validity(polygon)}); "
            "list the corners in order round it"
        )
