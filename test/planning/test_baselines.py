import numpy as np
import pytest

from shepherd_ros.core.geometry import centroid, norm
from shepherd_ros.core.paddock import Site
from shepherd_ros.core.tasks import Drive
from shepherd_ros.core.values import Tracks
from shepherd_ros.planning.baselines import FarthestAgent, Strombom
from shepherd_ros.planning.tactic import Job, Shepherd, Situation
from shepherd_ros.sim.flocks.herd import Herd
from shepherd_ros.sim.flocks.strombom import StrombomFlock

JOB = Job(Drive(centre=(0, 0), radius=10), Site(), Shepherd(max_speed=9), None, None)


def situation(t, position, animals, teammates=()):
    tracks = Tracks(np.asarray(animals, dtype=float), None, None, None, None)
    return Situation(t, np.array(position), tracks, None, np.reshape(teammates, (-1, 2)))


def steps_to_herd(count, neighbours, seed):
    """The task of the paper's success map."""
    rng = np.random.default_rng(seed)
    herd = Herd(rng.uniform(75, 150, (count, 2)), np.zeros(count))
    model, tactic = StrombomFlock(count, rng, neighbours, reach=45.0), Strombom(JOB, seed + 1)
    shepherd = np.array([[*rng.uniform(0, 75, 2), 0, 0, 0]])
    for step in range(8000):
        velocity = tactic.step(situation(step, shepherd[0, :2], herd.positions)).velocity
        model.steer(herd, shepherd, 1.0)
        herd.move(1.0)
        shepherd[0, :2] += velocity
        if norm(centroid(herd.positions)) < 10:
            return step
    return None


@pytest.mark.parametrize(
    ("count", "neighbours", "median"), [(10, 9, 389), (50, 30, 427), (50, 49, 481), (100, 60, 445)]
)
def test_strombom_succeeds_with_enough_neighbours(count, neighbours, median):
    times = [t for seed in range(50) if (t := steps_to_herd(count, neighbours, seed))]
    assert len(times) >= 48
    assert np.median(times) == pytest.approx(median, rel=0.15)


@pytest.mark.parametrize("neighbours", [5, 15])
def test_strombom_fails_more_often_than_not_with_few(neighbours):
    failures = (seed for seed in range(50) if steps_to_herd(50, neighbours, seed) is None)
    assert len(list(zip(range(26), failures, strict=False))) == 26


def test_strombom_aims_as_published():
    tight = [(50, 0)] * 5
    assert Strombom(JOB).step(situation(0, (80, 0), tight)).aim == pytest.approx([54.472, 0], 1e-4)
    assert Strombom(JOB).step(situation(0, (80, 0), [*tight[1:], (50, 8)])).aim == pytest.approx(
        [50, 10]
    )
    assert not Strombom(JOB).step(situation(0, (55, 0), tight)).velocity.any()


def test_fat_sums_its_four_terms():
    plan = FarthestAgent(JOB).step(situation(0, (40, 0), [(30, 0), (20, 0)], [(40, 10)]))
    assert plan.velocity == pytest.approx([-2.5 + 100 * (1 / 100 + 1 / 400) / 2 + 1, -2 * 40 / 100])
