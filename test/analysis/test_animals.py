import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from shepherd_ros.analysis.account import Account
from shepherd_ros.analysis.subject import Moment, Subject
from shepherd_ros.benchmarks.collars import flagged


def account_of(tracks):
    account = Account(Subject(""), None)
    for t, places in enumerate(tracks):
        account.add(Moment(float(t), np.arange(len(places)), places))
    return account


def meandering(delays, seed, seconds=900):
    """Each takes one winding course, so many seconds after the first, with wobbles of its own."""
    rng = np.random.default_rng(seed)
    course = gaussian_filter1d(rng.normal(0, 0.5, seconds + 20).cumsum(), 2)
    headings = np.column_stack([course[20 - delay :][:seconds] for delay in delays])
    headings += rng.normal(0, 0.3, headings.shape)
    return np.stack([np.cos(headings), np.sin(headings)], axis=2).cumsum(axis=0)


def test_each_animals_measures_are_as_defined():
    start = np.array([(0, 0), (2, 0), (4, 0), (7, 0), (9, 0)])
    gone = np.arange(41) + 2 * np.clip(np.arange(41) - 10, 0, 4)
    rows = account_of([start + (x, 0) for x in gone]).table  # noqa: RUF005
    assert [row["place"] for row in rows] == [0, 0.25, 0.5, 0.75, 1]
    assert [row["from_middle_m"] for row in rows] == [4, 2, 0, 3, 5]
    expected = {"distance_m": 48, "speed_m_s": 1.2, "running_s": 4, "running_percent": 10}
    expected |= {"nearest_neighbour_m": 2, "observed_s": 40, "worth_a_look": "", "leads": None}
    assert all(expected.items() <= row.items() for row in rows)


def test_who_turns_first_leads():
    account = account_of(meandering([0, 3, 3, 7], 0))
    delays = {(leader, follower): delay for leader, follower, delay, _ in account.each.leads()}
    assert delays == {(0, 1): 3, (0, 2): 3, (0, 3): 7, (1, 3): 4, (2, 3): 4}
    assert [row["leads"] for row in account.table] == [3, 1, 1, 0]


def test_a_flock_that_turns_together_seldom_gets_a_leader():
    assert (
        sum(bool(list(account_of(meandering([0] * 8, s, 400)).each.leads())) for s in range(12)) < 2
    )


def test_one_that_keeps_apart_is_worth_a_look():
    places = np.array([(0, 0), (2, 0), (0, 2), (2, 2), (1, 3), (1, 25)], float)
    assert account_of([places] * 30).summary()["worth_a_look"] == [{"id": 5, "why": "keeps apart"}]
    assert not account_of([places] * 5).summary()["worth_a_look"]


@pytest.mark.parametrize("lame", [0, 2])
@pytest.mark.long
def test_the_lame_are_flagged_and_the_sound_are_not(lame):
    flags = flagged((1, lame))["flags"]
    assert ["lags" in flag for flag in flags[:lame]] == [True] * lame and not any(flags[lame:])
