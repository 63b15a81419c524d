"""Our own tactic: one target at a time, from the best spot behind it that the ground allows."""

import math

import numpy as np

from shepherd_ros.core.geometry import (
    Array,
    bearing,
    clamp,
    direction,
    directions,
    limit_length,
    unit,
    wrap,
)
from shepherd_ros.core.values import Plan
from shepherd_ros.planning.pressure import Pressure, Response
from shepherd_ros.planning.tactic import Job, Situation
from shepherd_ros.planning.targeting import Target, Targeting

_RAYS = directions(np.linspace(0, math.tau, 48, endpoint=False))
SIDE_LOYALTY = 0.45
PLACED = 0.6  # rad from the spot, as the animals see it
TEAM_SPACING = 0.7  # rad
STEERING = 0.6
_PHASE_REASONS = {
    "aligning": "waiting for them to turn",
    "easing": "easing off: they are hurrying",
}


class Working:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._targeting = Targeting(job)
        self._pressure = Pressure(job.shepherd)
        self._t = -math.inf
        self._drift = np.zeros(2)

    def step(self, situation: Situation) -> Plan | None:
        t, position, pressure = situation.t, situation.position, self._pressure
        dt, self._t = clamp(t - self._t, 0.0, 0.5), t
        target = self._targeting.choose(situation, pressure.edge)
        if target is None:
            return None
        if target.new:
            pressure.start_afresh()
        response = Response.of(target.flock, position, target.push)
        self._drift += (response.velocity - self._drift) * (dt / 2.0)

        behind = bearing(-target.push) + self._slot(position, target)
        if target.state == "driving":  # flank to the side to which they are drifting
            veer = target.push[0] * self._drift[1] - target.push[1] * self._drift[0]
            behind -= clamp(STEERING * veer, -0.5, 0.5)
        spot = self._spot(position, target, behind, pressure.standoff)
        off_line = abs(wrap(bearing(position - target.point) - bearing(spot - target.point)))
        placed = off_line < PLACED and response.gap < pressure.edge + 5.0
        care = clamp(0.5 + target.to_go / 60.0, 0.7, 1.0)
        pressure.update(dt, response, target.push, placed, care)

        job = self._job
        velocity = job.velocity_to(
            t, position, spot, situation.animals.positions[situation.loose], pressure.edge
        )
        if placed:
            velocity = limit_length(velocity + self._drift, job.shepherd.max_speed)
        reason = _PHASE_REASONS.get(pressure.phase, target.reason)
        if pressure.phase == "flanking":
            reason = f"going round, then {target.reason}"
        return Plan(t, velocity, target.point, target.state, reason, spot)

    @staticmethod
    def _slot(position: Array, target: Target) -> float:
        """Robots on one sub-flock fan out behind it, in the order in which they already stand."""
        if not len(target.helpers):
            return 0.0
        offsets = np.vstack([position, target.helpers]) - target.point
        angles = wrap(np.arctan2(offsets[:, 1], offsets[:, 0]) - bearing(-target.push))
        rank = np.count_nonzero(angles[1:] < angles[0])
        spacing = min(TEAM_SPACING, math.pi / len(angles))
        return float(spacing * (rank - len(target.helpers) / 2))

    def _spot(self, position: Array, target: Target, behind: float, standoff: float) -> Array:
        """Straight behind if there is room, or else the best place from which they see us."""
        job, point = self._job, target.point
        site, margin, eye = job.approach.site, job.approach.margin, job.shepherd.height + 0.7
        offsets = target.flock.positions - point
        ray = direction(behind)[None]
        spots = point + ray * _clear_of(offsets, ray, standoff)
        if site.has_room(spots, margin)[0] and not job.site.solid.blocks(point, spots, 0.7, eye)[0]:
            return spots[0]

        # Against a fence, the way to lever them off is to come along it, as close as is allowed.
        nearer = max(0.5 * standoff, job.shepherd.closest)
        spots = np.vstack(
            [point + _RAYS * _clear_of(offsets, _RAYS, s) for s in (standoff, nearer)]
        )
        room = site.limits.clearance(spots) * np.where(site.contains(spots), 1, -1)
        shift = (room < margin) & (room > -2.0)
        inward = site.limits.away(spots[shift]) * np.sign(room[shift, None])
        spots[shift] += inward * (margin + 0.01 - room[shift, None])
        usable = site.has_room(spots, margin) & ~job.site.solid.blocks(point, spots, 0.7, eye)
        if not usable.any():
            return position
        sides = unit(spots - point)
        # Changing sides means a long way round, and undoes what has been gained.
        merit = sides @ ray[0] + SIDE_LOYALTY * sides @ unit(position - point)
        merit[len(_RAYS) :] -= 0.5
        merit[shift] += 0.25
        return spots[np.where(usable, merit, -np.inf).argmax()]


def _clear_of(offsets: Array, rays: Array, gap: float) -> Array:
    """How far out along each ray one must go to be `gap` from every offset, as a column."""
    along = rays @ offsets.T
    spare = gap * gap - (offsets * offsets).sum(axis=1) + along * along
    exits = along + np.sqrt(np.maximum(spare, 0.0))
    return np.maximum.reduce(exits, axis=1, where=spare > 0, initial=gap, keepdims=True)
