"""Which of a lot's counts is kept."""

import pytest

from shepherd_ros.perception.tracking.lot import Lot, Sample


def test_a_count_does_not_wear_down_as_a_driven_flock_closes_up():
    lot = Lot(moving=True)
    for found in [10] * 8 + [9] * 8 + [8] * 8 + [7] * 8 + [6] * 30:
        lot.add(Sample(found, hidden=2, unseen=2, remembered=2, packed=0))
    assert lot.best == pytest.approx(10)
