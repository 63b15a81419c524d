"""Finds the fixes that cannot be right. Each function takes them in order of tag, and then time."""

import itertools

import numpy as np
from scipy.ndimage import median_filter

from shepherd_ros.core.geometry import Array, norm

#: In m/s: no livestock sprint faster, or keep up more for minutes on end.
SPRINT, _KEPT_UP, _SPRINT_TIME = 15.0, 5.0, 10.0
_NOISE = 3.0  # m
_USUAL_STEPS = 6  # so that a noisy logger's ordinary steps are never called jumps
#: A lone fix is a spike if it is this far out (m, and m/s) and the next is back where the last was.
_SPIKE, _SPIKE_SPEED, _BACK = 10.0, 2.0, 0.2
_LONGEST_BURST = 10  # fixes in a row that may all be wild
_LONELY_PERIODS, _LONELY_TIME, _MOST_LONELY = 100, 600.0, 3


def stray_times(t: Array, period: float) -> Array:
    """A few that are far in time from all others, as when a logger's clock is not yet set."""
    times, counts = np.unique(t, return_counts=True)
    apart = np.diff(times, prepend=times[0]) > max(_LONELY_TIME, _LONELY_PERIODS * period)
    spells = apart.cumsum()
    sizes = np.bincount(spells, counts)
    lonely = (sizes <= _MOST_LONELY) & (sizes < len(t) / 20)
    return np.isin(t, times[lonely[spells]]) if lonely.any() else np.zeros(len(t), bool)


def _again(tags: Array, t: Array) -> Array:
    return np.append(False, (tags[1:] == tags[:-1]) & (t[1:] == t[:-1]))


def conflicts(tags: Array, t: Array, places: Array) -> Array:
    """The first of each pair of fixes that has one tag in two places at once."""
    seconds = _again(tags, t).nonzero()[0]
    return seconds[(places[seconds] != places[seconds - 1]).any(axis=1)] - 1


def repeats(tags: Array, t: Array, places: Array, conflicting: Array) -> Array:
    """All but one of the fixes that share a time: the one that is nearest to the tag's last."""
    again = _again(tags, t)
    starts = np.append((~again).nonzero()[0], len(t))
    for group in np.unique(starts.searchsorted(conflicting, "right") - 1).tolist():
        start, end = starts[group : group + 2]
        beside = start - 1 if start and tags[start - 1] == tags[start] else min(end, len(t) - 1)
        again[start:end] = True
        again[start + norm(places[start:end] - places[beside]).argmin()] = False
    return again


def _reach(dt: Array, usual: float, pace: float) -> Array:
    sprint = np.minimum(SPRINT * dt, SPRINT * _SPRINT_TIME + _KEPT_UP * dt)
    return np.maximum(_NOISE + pace * sprint, _USUAL_STEPS * usual)


def jumps(t: Array, places: Array, pace: float) -> tuple[Array, Array]:
    """Of one tag, which may go `pace` times as fast as an animal.

    Gives the wild fixes, and those of them after which the track goes on in another place.
    """
    wild, leaps = np.zeros((2, len(t)), bool)
    steps, dts = norm(np.diff(places, axis=0)), np.diff(t)
    if len(t) < 3:
        return wild, leaps
    usual = float(np.median(steps))
    far = steps > np.maximum(_SPIKE + pace * _SPIKE_SPEED * dts, _USUAL_STEPS * usual)
    back = norm(places[2:] - places[:-2]) < _BACK * np.minimum(steps[1:], steps[:-1])
    wild[1:-1] = far[1:] & far[:-1] & back
    if (wild[1:] & wild[:-1]).any():
        # Between two spikes, the true fix looks like one too. It is the nearer to the others.
        off = norm(places - median_filter(places, (7, 1), mode="nearest"))
        wild &= off > _SPIKE
    kept = (~wild).nonzero()[0]
    broken = norm(np.diff(places[kept], axis=0)) > _reach(np.diff(t[kept]), usual, pace)
    if not broken.any():
        return wild, leaps
    pieces = np.split(kept, broken.nonzero()[0] + 1)
    longest = max(range(len(pieces)), key=lambda index: len(pieces[index]))
    for run in pieces[longest:], [piece[::-1] for piece in pieces[longest::-1]]:
        last = run[0][-1]
        for piece in itertools.islice(run, 1, None):
            first = piece[0]
            if norm(places[first] - places[last]) > _reach(abs(t[first] - t[last]), usual, pace):
                if len(piece) <= _LONGEST_BURST:
                    wild[piece] = True
                    continue
                wild[first] = leaps[first] = True
            last = piece[-1]
    return wild, leaps
