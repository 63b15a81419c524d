"""Whether a robot's sensors can tell a person from an animal, in time to stop."""

from shepherd_ros.core.mission import Mission
from shepherd_ros.perception.detectors.lidar import person_range
from shepherd_ros.perception.detectors.networks.runtime import Finder

_ROOM_TO_STOP = 4.0  # m beyond `person_distance`


def blind_to_people(mission: Mission, finder: Finder | None) -> str | None:
    """Why it cannot, if it cannot."""
    profile, lidar = mission.profile, mission.profile.lidar
    if getattr(finder, "sees_people", False):
        return None
    reach = person_range(lidar, mission.body) if lidar else 0.0
    if reach >= mission.safety.person_distance + _ROOM_TO_STOP:
        return None
    camera = "its camera's detector knows none" if profile.camera else "it has no camera"
    if not lidar:
        return f"{camera}, and it has no LIDAR"
    if lidar.rings == 1:
        return f"{camera}, and a planar LIDAR sees no heights"
    if not reach:
        return f"{camera}, and its LIDAR cannot tell them from {mission.species} by height"
    return f"{camera}, and its LIDAR can tell their height only within {reach:.0f} m"
