"""Between a real driver and the stages: refuses what cannot be trusted, and places the rest."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from shepherd_ros.core.errors import InputError
from shepherd_ros.core.frames import rotation
from shepherd_ros.core.geometry import norm
from shepherd_ros.core.mission import Mission
from shepherd_ros.core.profile import NO_REFLECTORS
from shepherd_ros.core.terrain import ground_height
from shepherd_ros.core.values import CLOCK_TOLERANCE, Cloud, Fix, Pose, Reading, Scan, all_finite
from shepherd_ros.perception.localisation.altimeter import Altimeter
from shepherd_ros.perception.localisation.deskewing import deskewed
from shepherd_ros.perception.localisation.pose_filter import PoseFilter

_NOTICEABLE = 0.05  # m or rad, after which no real sensor gives the same data
_STANDING = 0.05  # m/s or rad/s
_OLDEST_FIX = 1.5  # s
_FALLEN = 1.0  # rad from upright
_NEAR = 10.0  # m; from farther off, a bump may lift a planar LIDAR's beam over a sheep
_EDGE = 0.5  # rad at each end of a part circle, from where a thing may pass out of a scan
_MOST_BRIGHT, _FEW_BRIGHT = 0.25, 100  # of the returns, and how many, that teammates could give


class InputFilter:
    def __init__(self, mission: Mission) -> None:
        assert mission.profile.driver
        self._mission, self._driver = mission, mission.profile.driver
        self.pose_filter = PoseFilter(self._driver, mission.surveyed)
        #: Why each input's last message was refused.
        self.faults: dict[str, str] = {}
        self.pose: Pose | None = None
        self._raw: deque[Pose] = deque(maxlen=40)
        self._poses: deque[Pose] = deque(maxlen=40)
        self._stamps: dict[str, float] = {}
        self._contents: dict[str, tuple[object, float]] = {}
        self._moved = 0.0
        self._nearest_return = math.inf
        self._now = -math.inf
        self._frames: dict[str, str] = {}
        self._altimeter = Altimeter()

    @property
    def fallen(self) -> bool:
        tilt = max(map(abs, self.pose[5:7])) if self.pose else 0.0
        return tilt > _FALLEN and not self._mission.profile.flies

    def check_frame(self, name: str, frame: str) -> None:
        """Each input keeps to one frame, which must be the one that the profile takes it for."""
        frame, wiring = frame.lstrip("/"), getattr(self._driver, name)
        expected = wiring.frame_id or self._frames.setdefault(name, frame)
        if frame != expected.lstrip("/"):
            raise InputError(
                f"it is in the frame {frame[:60]!r}, and not {expected[:60]!r}: "
                + ("mend the profile" if wiring.frame_id else "launch again, if that is meant")
            )
        self._frames[name] = frame
        if name != "lidar" or not (frame and (odometry := self._frames.get("odometry"))):
            return
        if wiring.frame == "sensor" and frame == odometry:
            raise InputError(f"it is in the odometry's frame, {frame!r}: set its `frame: odometry`")
        # Spot's cloud has a frame of its own name, which is always where `odom` is.
        if wiring.frame == "odometry" and frame != odometry and odometry.split("/")[-1] != "odom":
            raise InputError(
                f"it is in the frame {frame[:60]!r}, but the odometry is in {odometry[:60]!r}: "
                "on a Spot, set preferred_odom_frame to odom"
            )

    def ranged(self, metres: float) -> None:
        """From a rangefinder that looks down from the body."""
        if pose := self.pose:
            ground = ground_height(self._mission.paddock.terrain, pose.position[None])[0]
            height = metres * math.cos(pose.pitch) * math.cos(pose.roll)
            self._altimeter.measure(pose.t, height - (pose.z - float(ground)))

    def is_due(self, now: float, name: str, stamp: float, rate: float = math.inf) -> bool:
        """Whether a message is timely, in order, and wanted at no more than `rate`."""
        if now < self._now - 1e-3:
            self._stamps.clear()
            self._raw.clear()
        self._now = now
        oldest = _OLDEST_FIX if name == "fix" else self._mission.safety.stale_after
        if not -CLOCK_TOLERANCE <= now - stamp <= oldest:
            way = "ahead of" if stamp > now else "behind"
            self.faults[name] = f"its stamps are {abs(now - stamp):.1f} s {way} our clock"
            return False
        if due := stamp - self._stamps.get(name, -math.inf) > 0.75 / rate:
            self._stamps[name] = stamp
        return due

    def is_live(self, name: str, content: object) -> bool:
        """A hung sensor's driver may stamp its last frame anew. No `content` is no sign."""
        last, moved_then = self._contents.get(name, (None, 0.0))
        if content is None or content != last:
            self._contents[name] = content, self._moved
            self.faults.pop(name, None)
        elif self._moved - moved_then > _NOTICEABLE:
            self.faults[name] = "it is frozen: the same data comes again and again"
            return False
        return True

    def check_sight(self, reading: Reading) -> None:
        """A dead LIDAR's scan is like an empty field's, but a field does not empty all at once."""
        if not isinstance(reading, Scan):
            return
        ranges, step = reading.ranges, abs(reading.angle_step)
        if np.isfinite(ranges).any():
            if (span := step * len(ranges)) < math.tau - _EDGE:
                ranges = ranges[abs(step * np.arange(len(ranges)) - span / 2) < span / 2 - _EDGE]
            self._nearest_return = float(ranges.min(initial=math.inf))
        elif self._nearest_return < _NEAR:
            raise InputError(
                f"it has gone blank, just after seeing something {self._nearest_return:.1f} m "
                "away: check that it works, by walking into its view"
            )

    def odometry(self, now: float, raw: Pose) -> Pose | None:
        """The pose on the map, whose z is altitude."""
        if not self.is_due(now, "odometry", raw.t, self._mission.profile.control_rate):
            return None
        if not (all_finite(*raw) and max(map(abs, raw[1:10])) < 1e7):
            self.faults["odometry"] = "it is not finite"
            return None
        if self.pose and (pace := math.hypot(*self.pose[7:10])) > _STANDING:
            self._moved += pace / self._mission.profile.control_rate
        if not self.is_live("odometry", raw[1:7]):
            return None
        self._raw.append(raw)
        correction = self._altimeter.correction
        if self._driver.odometry.frame == "map":
            self.pose = raw._replace(z=raw.z + correction)
        elif pose := self.pose_filter.move(raw):
            self.pose = pose._replace(z=self._altitude(pose, raw) + correction)
        if self.pose:
            self._poses.append(self.pose)
        return self.pose

    def pose_at(self, t: float) -> Pose | None:
        nearest = min(self._poses, key=lambda pose: abs(pose.t - t), default=None)
        return nearest.at(t) if nearest and abs(nearest.t - t) < 0.3 else None

    def fix(self, now: float, fix: Fix) -> None:
        if self.is_due(now, "fix", fix.t):
            if not all_finite(*fix):
                self.faults["fix"] = "it is not finite"
            elif self.is_live("fix", None):
                self.pose_filter.correct(fix)

    def levelled(self, reading: Scan | Cloud) -> Scan | Cloud | None:
        """As a level LIDAR that looks ahead, and sweeps in no time, would have given it."""
        returns, lidar = self._driver.lidar, self._mission.profile.lidar
        assert returns and lidar
        reading = self._with_sound_intensities(reading, lidar.reflector_intensity)
        if isinstance(reading, Scan):
            turned = replace(reading, first_angle=reading.first_angle + returns.turn[0])
            return deskewed(turned, self.pose)
        if returns.frame == "sensor":
            points = reading.points @ rotation(*returns.turn).T
            return deskewed(replace(reading, points=points), self.pose)
        nearest = min(self._raw, key=lambda raw: abs(raw.t - reading.t), default=None)
        if not nearest or abs(nearest.t - reading.t) > 0.3:
            return None
        raw = nearest.at(reading.t)
        in_body = (reading.points - np.array(raw[1:4])) @ rotation(raw.yaw, raw.pitch, raw.roll)
        mount = np.subtract(lidar.mount, (0, 0, self._driver.odometry.height))
        return replace(reading, points=in_body - mount)

    def _with_sound_intensities(self, reading: Scan | Cloud, wrap: float) -> Scan | Cloud:
        """Their unit is the device's own, so ordinary things may read as bright as a teammate."""
        if wrap >= NO_REFLECTORS:
            return replace(reading, intensities=np.zeros(len(reading.intensities)))
        values = reading.ranges if isinstance(reading, Scan) else norm(reading.points)
        intensities = reading.intensities[np.isfinite(values) & (values > 0)]
        if np.count_nonzero(intensities >= wrap) > max(
            _FEW_BRIGHT, _MOST_BRIGHT * len(intensities)
        ):
            raise InputError(
                f"ordinary things read up to {np.percentile(intensities, 99):.0f}, and would be "
                f"taken for teammates: raise lidar.reflector_intensity from {wrap:g}"
            )
        return reading

    def _altitude(self, pose: Pose, raw: Pose) -> float:
        """An autopilot's z is from the ground at its origin. A walker's drifts, and is no use."""
        flies = self._mission.profile.flies
        under = pose.position - raw.position if flies else pose.position
        return float(ground_height(self._mission.paddock.terrain, under[None])[0]) + flies * raw.z
