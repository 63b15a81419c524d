"""A paddock as users describe it, and the geometry that follows from that."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from shapely import geometry
from shapely.ops import nearest_points

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import Array, Region, Walls
from shepherd_ros.core.hazards import OVER_WIRE, Hazard
from shepherd_ros.core.polygons import MAX_CORNERS, check_polygon
from shepherd_ros.core.schema import Length, Point, Range
from shepherd_ros.core.tasks import Pen
from shepherd_ros.core.terrain import Terrain

_GATE_SNAP = 2.0  # m; how far from its fence a gate's coordinates may be
OVERFLIGHT = 2.0  # m of air that a drone keeps above anything solid
SURROUNDINGS = 30.0  # m beyond the boundary, within which a hazard matters


@dataclass(frozen=True, kw_only=True)
class Obstacle:
    outline: tuple[Point, ...]
    height: Length = 2.0

    def __post_init__(self) -> None:
        check_polygon(self.outline, "outline")


@dataclass(frozen=True, kw_only=True)
class Gate:
    at: Point
    width: Length
    open: bool = True


@dataclass(frozen=True, kw_only=True)
class Fence:
    line: tuple[Point, ...]
    gates: tuple[Gate, ...] = ()

    def __post_init__(self) -> None:
        if len(set(self.line)) < 2:
            raise InputError("line: a fence needs at least 2 different points")
        for index, gate in enumerate(self.gates):
            gap = geometry.LineString(self.line).distance(geometry.Point(gate.at))
            if gap > _GATE_SNAP:
                raise InputError(f"gates.{index}.at: it is {gap:.1f} m from its fence")

    def walls(self, height: float) -> Walls:
        whole = standing = geometry.LineString(self.line)
        for gate in self.gates:
            if gate.open:
                middle = nearest_points(whole, geometry.Point(gate.at))[0]
                standing = standing.difference(middle.buffer(gate.width / 2))
        pieces = getattr(standing, "geoms", [standing])
        return Walls.joined(Walls.along(list(piece.coords), height) for piece in pieces)


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where the map's (0, 0) is on WGS 84."""

    latitude: Annotated[float, Range(-90, 90, "deg")]
    longitude: Annotated[float, Range(-180, 180, "deg")]


@dataclass(frozen=True, kw_only=True)
class Paddock:
    boundary: tuple[Point, ...]
    fenced: bool = True
    fence_height: Length = 1.1
    obstacles: tuple[Obstacle, ...] = ()
    fences: tuple[Fence, ...] = ()
    #: Closed to robots at any height, though animals come and go.
    no_go: tuple[tuple[Point, ...], ...] = ()
    origin: Origin | None = None
    terrain: Terrain | None = None

    def __post_init__(self) -> None:
        check_polygon(self.boundary, "boundary")
        for index, outline in enumerate(self.no_go):
            check_polygon(outline, f"no_go.{index}")
        lines = [self.boundary, *self.no_go, *(o.outline for o in self.obstacles)]
        corners = sum(map(len, lines)) + sum(len(fence.line) for fence in self.fences)
        if corners > MAX_CORNERS:
            raise InputError(
                f"obstacles: {corners:,} corners in all is over the limit of {MAX_CORNERS:,}"
            )

    def site(self, pen: Pen | None = None, hazards: Sequence[Hazard] = ()) -> "Site":
        parts = [fence.walls(self.fence_height) for fence in self.fences]
        if pen:
            parts.append(pen.walls)
        near = self._pieces_of(hazards)
        solids = [(each, o) for each in near if each.nature.solid for o in each.footprint()]
        zones = [outline for each in near if each.kind == "no_go" for outline in each.footprint()]
        return Site(
            self.boundary,
            [*self.obstacles, *(Obstacle(outline=o, height=each.top) for each, o in solids)],
            Walls.joined(parts),
            self.fence_height if self.fenced else 0.0,
            self.terrain,
            (*self.no_go, *zones),
            near,
        )

    def _pieces_of(self, hazards: Sequence[Hazard]) -> list[Hazard]:
        if not hazards:
            return []
        area = geometry.Polygon(self.boundary).convex_hull.buffer(SURROUNDINGS, join_style=2)
        near = [piece for hazard in hazards for piece in hazard.within(area)]
        if (corners := sum(len(each.line or each.outline) for each in near)) > MAX_CORNERS:
            raise InputError(f"hazards: {corners:,} corners is over the limit of {MAX_CORNERS:,}")
        return near


class Site:
    """The ground that is worked: what is solid on it, and where a robot may be."""

    def __init__(
        self,
        boundary: Sequence[Sequence[float]] | None = None,
        obstacles: Sequence[Obstacle] = (),
        fences: Walls | None = None,
        outer_fence_height: float = 0.0,
        terrain: Terrain | None = None,
        no_go: Sequence[tuple[Point, ...]] = (),
        hazards: Sequence[Hazard] = (),
    ) -> None:
        """Those of the `hazards` that are solid are among the `obstacles` too."""
        self.terrain, self.no_go, self.hazards = terrain, no_go, hazards
        self.wires = Walls.joined(
            Walls.along(line, each.top)
            for each in hazards
            if each.kind == "power_line"
            for line in each.wires
        )
        self.boundary = None if boundary is None else Region(boundary)
        self.obstacles = tuple(obstacles)
        self.fences = fences or Walls()
        self._blocked = [Region(obstacle.outline) for obstacle in obstacles]
        sides = (Walls.along(o.outline, o.height, closed=True) for o in obstacles)
        inner = Walls.joined([self.fences, *sides])
        edge = Walls() if boundary is None else Walls.along(boundary, outer_fence_height, True)
        #: Stops animals and hides what is behind it.
        self.solid = Walls.joined([inner, edge]) if outer_fence_height else inner
        #: What a robot may not cross: the boundary counts even where it has no fence.
        self.limits = Walls.joined([inner, edge])

    def at_height(self, height: float, highest: float = math.inf) -> "Site":
        """The site as a robot at this height must respect it, if it may climb to `highest`.

        Its `wires` are those that the robot may cross, by climbing over them.
        """
        if height <= 0 and not (self.no_go or self.hazards):
            return self
        floor, closed, crossed = height - OVERFLIGHT, list(self.no_go), []
        for hazard in self.hazards:
            wire = hazard.kind == "power_line" and height > 0
            if wire and hazard.top + OVER_WIRE <= highest:
                crossed.append(hazard)
            elif wire or (hazard.nature.solid and hazard.top > floor):
                closed += hazard.footprint(hazard.nature.berth)
        return Site(
            None if self.boundary is None else self.boundary.outline.tolist(),
            [obstacle for obstacle in self.obstacles if obstacle.height > floor]
            + [Obstacle(outline=outline) for outline in closed],
            self.fences.taller_than(floor),
            no_go=self.no_go,
            hazards=crossed,
        )

    def without(self, outline: Array) -> "Site":
        """The same ground, with one more place where a robot may not be."""
        site = copy(self)
        site._blocked = [*self._blocked, Region(outline)]
        site.limits = Walls.joined([self.limits, Walls.along(outline.tolist(), math.inf, True)])
        return site

    def hazard_near(self, place: Array, margin: float) -> Hazard | None:
        """One whose berth the place is in, or is within `margin` of."""
        point = geometry.Point(place)
        for hazard in self.hazards:
            outlines = hazard.footprint(hazard.nature.berth)
            if any(geometry.Polygon(outline).distance(point) <= margin for outline in outlines):
                return hazard
        return None

    def contains(self, points: Array) -> Array:
        """Inside the boundary and outside every obstacle."""
        free = self.boundary.contains(points) if self.boundary else np.ones(len(points), bool)
        for obstacle in self._blocked:
            free &= ~obstacle.contains(points)
        return free

    def has_room(self, points: Array, margin: float) -> Array:
        return self.contains(points) & (self.limits.clearance(points) >= margin)
