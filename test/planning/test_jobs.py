"""A lot that was shed, in the jobs that follow."""

import numpy as np
import pytest

from shepherd_ros.core.values import Tracks
from shepherd_ros.planning.tasks.jobs import JobList
from shepherd_ros.scenario.loading import load_scenario

LOT = np.mgrid[:4, :2].reshape(2, -1).T.astype(float)
REST = np.mgrid[:4, 30:34].reshape(2, -1).T.astype(float)
FLOCK = np.vstack([LOT, REST])


def sheds_again(animals):
    """`draft` asks for 7 to 9."""
    scenario = load_scenario("draft")
    jobs = JobList(scenario.mission(scenario.robots[0]).stages)
    jobs.advance(Tracks.standing(FLOCK))
    for _ in range(20):
        lot = jobs.wanted(animals)
        if jobs.shed_again(1.0, animals.positions[lot], animals.positions[~lot]):
            return True
    return False


@pytest.mark.parametrize(("gone_back", "again"), [(0, False), (1, False), (2, True)])
def test_a_lot_that_has_lost_too_many_to_the_rest_is_shed_afresh(gone_back, again):
    places = FLOCK.copy()
    places[:gone_back] += (0, 28)
    assert sheds_again(Tracks.standing(places)) == again


def test_a_lot_that_is_partly_hidden_is_not():
    assert not sheds_again(Tracks.standing(FLOCK)[np.arange(len(FLOCK)) >= 3])
