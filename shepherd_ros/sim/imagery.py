"""A scenario's aerial picture, as the ground that simulated cameras see."""

import functools

from shepherd_ros.analysis.imagery import AerialPicture, picture_over
from shepherd_ros.scenario.scenario import Scenario
from shepherd_ros.sim.sensors.drape import Drape


def drape_of(scenario: Scenario) -> Drape | None:
    return _draped(picture_over(scenario.paddock, scenario.imagery)) if scenario.imagery else None


@functools.lru_cache(maxsize=1)
def _draped(picture: AerialPicture) -> Drape:
    return Drape(picture.bgr, picture.metres_per_pixel, picture.corner)
