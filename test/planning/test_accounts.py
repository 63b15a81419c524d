"""A robot's tally, where its count and the head count differ, and a team's."""

import numpy as np
import pytest

from shepherd_ros.core.tally import Count, Tally, of_team
from shepherd_ros.core.values import Scene, Suspects, Tracks
from shepherd_ros.planning.tasks.accounts import Accounts
from shepherd_ros.scenario.loading import load_scenario
from shepherd_ros.sim.lockstep import Lockstep


def tally(total, told, done=True, teammates=0, remembered_outside=0):
    accounts, rows = Accounts(told), np.arange(20)
    animals, robots = (Tracks.standing(np.zeros((count, 2))) for count in (20, teammates))
    accounts.check(Scene(0.0, animals, robots, count=Count(*total)))
    outside = rows < remembered_outside
    return accounts.tally(~outside, outside, Suspects.none(), [], done).count


@pytest.mark.parametrize(
    ("case", "count"),
    [
        ({"total": (26, 25, 27), "told": 30}, (26, 25, 30)),
        ({"total": (26, 25, 27), "told": 30, "done": False}, (26, 25, 27)),
        ({"total": (26, 26, 26), "told": 30}, (26, 26, 26)),
        ({"total": (33, 32, 34), "told": 30}, (33, 32, 34)),
        ({"total": (33, 32, 34), "told": 30, "teammates": 1}, (33, 30, 34)),
        ({"total": (26, 25, 27), "told": None, "teammates": 1}, (26, 25, 54)),
        ({"total": (30, 30, 30), "told": 30, "remembered_outside": 1}, (29, 29, 30)),
    ],
)
def test_the_bounds_allow_for_what_it_could_have_missed_and_the_estimate_is_its_own(case, count):
    assert tally(**case) == count


@pytest.mark.parametrize(("total", "disagree"), [((31, 27, 35), False), ((32, 31, 34), True)])
def test_wide_bounds_that_hold_the_head_count_neither_agree_nor_disagree(total, disagree):
    accounts = Accounts(30)
    accounts.check(Scene(0.0, Tracks.none(), count=Count(*total)))
    assert (accounts.agreed, accounts.disagree) == (False, disagree)


def test_those_that_may_be_hidden_among_them_are_no_reason_to_search():
    accounts = Accounts(30)
    accounts.check(Scene(0.0, Tracks.none(), count=Count(31, 29, 38)))
    assert accounts.agreed


@pytest.mark.parametrize(
    ("count", "told", "short"),
    [
        ((28, 26, 30), 30, True),
        ((11, 11, 13), 12, True),
        ((29, 28, 31), 30, False),
        ((98, 95, 101), 100, False),
    ],
)
def test_it_searches_if_it_is_short_though_its_bounds_hold_the_head_count(count, told, short):
    accounts = Accounts(told)
    accounts.check(Scene(0.0, Tracks.none(), count=Count(*count)))
    assert (accounts.short, accounts.agreed, accounts.disagree) == (short, not short, False)


def test_a_team_is_done_when_all_are_and_gives_the_surest_count():
    sure, unsure = Tally(30, 29, 31, done=True), Tally(20, 10, 30)
    assert of_team([unsure, sure]) == Tally(30, 29, 31, done=False)
    assert of_team([sure, Tally(20, 10, 30, done=True)]) == sure


@pytest.mark.parametrize(("teammates", "estimate"), [(0, 346), (1, 292)])
def test_lots_that_are_remembered_far_off_are_counted(teammates, estimate):
    accounts = Accounts(350)
    animals, robots = (Tracks.standing(np.zeros((count, 2))) for count in (346, teammates))
    accounts.check(Scene(0.0, animals, robots, count=Count(292, 281, 302)))
    assert accounts.total.estimate == estimate and accounts.total.high >= 350


@pytest.mark.parametrize(("views", "total"), [((), (8, 7, 20)), (None, (8, 7, 9))])
def test_a_short_sighted_robot_allows_for_those_behind_the_rear_unless_it_sees_all(views, total):
    accounts = Accounts(12)
    accounts.check(Scene(0.0, Tracks.none(), count=Count(8, 7, 9), views=views), short_sighted=True)
    assert accounts.total == total


@pytest.mark.long
@pytest.mark.parametrize("profile", ["spot", "go2"])
def test_a_robot_that_cannot_walk_round_them_keeps_its_best_count_and_true_bounds(profile):
    settings = [f"robots.0.profile={profile}", "flock.count=12", "seed=1"]
    result = Lockstep(load_scenario("demo", settings)).run()
    count = result["counted"]
    assert count["estimate"] >= 8 and count["low"] <= result["penned"] == 12 <= count["high"]
