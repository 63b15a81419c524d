"""What a report's map is drawn from."""

import math
from typing import Any

import numpy as np

from shepherd_ros.analysis.account import Account
from shepherd_ros.analysis.imagery import backdrop
from shepherd_ros.analysis.subject import Moment, Subject
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import Array, centroid
from shepherd_ros.core.paddock import Paddock
from shepherd_ros.perception.tracking.shape import convex_hull

_MOST_DRAWN = 800  # animals


def map_of(account: Account, left_behind: list[list[float]]) -> dict[str, Any]:
    subject, moments = account.subject, account.moments.items
    start = moments[0][1].t if moments else 0.0
    return {
        "units": subject.units,
        "gate": subject.gate,
        "left_behind": left_behind,
        "picture": _picture(subject, [moment for _, moment in moments]),
        **_ground(subject),
        "frames": [_frame(moment, start, subject) | {"spell": spell} for spell, moment in moments],
    }


def _picture(subject: Subject, moments: list[Moment]) -> dict[str, Any] | None:
    places = np.vstack([np.empty((0, 2)), *(moment.positions for moment in moments)])
    if not (subject.imagery and len(places)):
        return None
    try:
        if subject.scenario:
            return backdrop(subject.scenario.paddock, subject.imagery)
        (west, south), (east, north) = places.min(axis=0) - 5, places.max(axis=0) + 5
        corners = (west, south), (east, south), (east, north), (west, north)
        if not subject.origin:
            raise InputError("--imagery is for tracks in latitude and longitude")
        return backdrop(Paddock(boundary=corners, origin=subject.origin), subject.imagery)
    except InputError as error:
        subject.notes.append(f"The map has no aerial picture. {error}.")
        return None


def _ground(subject: Subject) -> dict[str, Any]:
    if not (scenario := subject.scenario):
        return {"areas": [], "walls": []}
    areas = [("field", scenario.paddock.boundary), ("home", scenario.home_outline)]
    areas += [("obstacle", obstacle.outline) for obstacle in scenario.site.obstacles]
    for hazard in scenario.site.hazards:
        if hazard.kind in ("water", "power_line"):
            areas += [(hazard.kind, o) for o in hazard.footprint(0.5 * (hazard.kind != "water"))]
    walls = scenario.site.solid.table[:, :4]
    return {
        "areas": [(name, _flat(np.array(outline))) for name, outline in areas],
        "walls": _flat(walls),
    }


def _frame(moment: Moment, start: float, subject: Subject) -> dict[str, Any]:
    positions, step = moment.positions, math.ceil((1 + len(moment.ids)) / _MOST_DRAWN)
    seen = np.ones(len(positions), bool) if moment.seen is None else moment.seen
    return {
        "t": round(moment.t - start, 2),
        "when": subject.clock.say(moment.t) if subject.clock.has_days(moment.t) else "",
        "count": [int(seen.sum()), len(seen)],
        "seen": _flat(positions[seen][::step]),
        "remembered": _flat(positions[~seen][::step]),
        "hull": _flat(convex_hull(positions)[0]) if len(positions) else [],
        "centroid": _flat(centroid(positions)) if len(positions) else [],
        "workers": {
            name: [round(each.x, 2), round(each.y, 2), doing.words, doing.label, doing.halted]
            for name, each in moment.workers.items()
            for doing in [each.doing]
        },
    }


def _flat(points: Array) -> list[float]:
    return list(points.round(2).ravel().tolist())
