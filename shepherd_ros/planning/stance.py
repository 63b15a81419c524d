"""Where the robot should stand to move its target, and the way there when that is all it needs."""

import math
from typing import NamedTuple

import numpy as np

from shepherd_ros.core.geometry import Array, centroid, directions, norm, to_points, unit
from shepherd_ros.planning.context import PlannerContext, Situation
from shepherd_ros.planning.flock_model import WARY
from shepherd_ros.planning.flock_sample import FlockSample
from shepherd_ros.planning.navigation.cost_to_go import CostToGo
from shepherd_ros.planning.navigation.driving_position import driving_position
from shepherd_ros.planning.progress.chase import Chase
from shepherd_ros.planning.target_selection import Survey, Target
from shepherd_ros.planning.tasks.hold import away_from

_OUT_OF_SIGHT = 5.0  # s
_ON_FENCE, _AT_FENCE = 5.0, 3.0  # m, for an animal and for the robot
_IN_RANGE = 0.7  # of the sensors' range, which is the longest stand-off
_ROOM_BEHIND = 0.6  # of the stand-off, without which it cannot get behind them
_BESIDE = 5.0  # m beyond twice the stand-off, within which others decide where the robot stands
_OUTPACING = 0.5  # of the robot's top speed
_ITS_SIDE = -0.8  # the cosine beyond which the robot is already on the side that it wants
_RING = directions(np.linspace(0, math.tau, 8, endpoint=False))


class Stance(NamedTuple):
    spot: Array
    standoff: float
    #: Whether the fitted flock is no guide, so that a path to the spot takes the optimiser's place.
    direct: bool


class Stances:
    def __init__(self, context: PlannerContext, cost_to_go: CostToGo) -> None:
        self._context, self._cost_to_go = context, cost_to_go
        self._config = context.config.driving_position
        self._chase = Chase(self._config)

    def behind(
        self, situation: Situation, sample: FlockSample, target: Target, keep_off: float
    ) -> Stance:
        """The target is the sample's first animal."""
        context, position, point = self._context, situation.position, sample.animals.positions[0]
        usual = context.flock_model.standoff / float(context.flock_model.stubbornness(sample)[0])
        usual = min(usual, _IN_RANGE * context.robot.sensor_range)
        share = self._standoff_share(position, sample, target, usual)
        standoff = max(share * usual, keep_off)
        if context.progress.committed_to is not None:
            return Stance(context.progress.committed_to, standoff, True)
        loose = sample.animals.positions[situation.loose[sample.rows]]
        beside = loose[norm(loose - point) < 2 * standoff + _BESIDE]
        behind = point, to_points(target.push), beside, standoff
        loyalty = self._loyalty(situation, point, target)
        spot = driving_position(context, position, *behind, loyalty, situation.people)
        paths = context.paths
        barred = paths.site.limits.between(position, spot) or paths.person_between(position, spot)
        return Stance(spot, standoff, share < 1 or barred)

    def behind_middle(self, situation: Situation, survey: Survey, standoff: float) -> Stance:
        loose, way = situation.animals.positions[survey.loose], self._cost_to_go.way(survey.middle)
        behind = centroid(loose), to_points(way), loose, standoff
        spot = driving_position(self._context, situation.position, *behind, 0.0, situation.people)
        return Stance(spot, standoff, True)

    def way_there(
        self, situation: Situation, sample: FlockSample, target: Target, stance: Stance
    ) -> Array:
        """A velocity that keeps out of their flight zone on the way."""
        context, position, spot = self._context, situation.position, stance.spot
        point, loose = (
            sample.animals.positions[0],
            sample.animals.positions[situation.loose[sample.rows]],
        )
        usual, stubbornness = (
            context.flock_model.flight_distance,
            context.flock_model.stubbornness(sample)[0],
        )
        zone, toward = usual / float(stubbornness), unit(point - position)
        passing = unit(spot - point) @ toward
        leaving = sample.animals.velocities[0] @ toward > _OUTPACING * context.robot.max_speed
        pinned = self._has_wall_behind(point, target)
        if target.company <= self._config.few and pinned and leaving and passing > 0:
            spot = away_from(context, position, point[None], 2 * zone)  # until it has settled
        elif stubbornness < WARY:
            # The wider berth is for this one alone, and only for going round it. From behind, a
            # berth would keep the robot off the fence, and so keep the animal on it.
            ring = point + (zone - usual) * _RING * (passing > _ITS_SIDE)
            loose, zone = np.vstack([loose, ring]), usual
        return context.paths.velocity(situation.t, position, spot, loose, zone)

    def _standoff_share(
        self, position: Array, sample: FlockSample, target: Target, usual: float
    ) -> float:
        context, point = self._context, sample.animals.positions[0]
        if sample.animals.unseen[0] > _OUT_OF_SIGHT and context.hidden(position, point[None])[0]:
            return 0.0  # it may be long gone, so go and look
        share, site, push = (
            context.progress.standoff_share,
            context.paths.site,
            to_points(target.push),
        )
        if target.company > self._config.few:
            return share
        # Only their own weaving gets a few off a fence, and the fitted flock does not weave.
        on_fence = self._has_wall_behind(point, target)
        on_fence = on_fence or not site.contains((point - _ROOM_BEHIND * usual * push)[None])[0]
        return share * (self._config.along_fence if on_fence else 1.0)

    def _has_wall_behind(self, point: Array, target: Target) -> bool:
        behind = point - _ON_FENCE * to_points(target.push)
        return self._context.paths.site.limits.between(point, behind)

    def _loyalty(self, situation: Situation, point: Array, target: Target) -> float:
        """How much it prefers the side that it is on."""
        config, field, walls = self._config, self._cost_to_go, self._context.paths.site.limits
        gaps = walls.clearance(np.array([point, situation.position]))
        few, to_go = target.company <= config.few, field.costs(field.local(point[None]))[0]
        if not self._chase.goes_on(situation.t, few and gaps[0] < _ON_FENCE, to_go):
            return 0.0
        return config.fence_loyalty if few and gaps[1] < _AT_FENCE else config.side_loyalty
