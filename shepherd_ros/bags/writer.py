"""Writes a rosbag2 folder with one MCAP file, which stays readable if the process is killed."""

from collections import Counter
from pathlib import Path

import yaml
from mcap.writer import Writer

from shepherd_ros.bags import cdr
from shepherd_ros.core.files import create, write_whole

_FLUSH_PERIOD = 1_000_000_000  # ns of the bag's own time
FILE, METADATA = "bag_0.mcap", "metadata.yaml"
_NO_TIME = {"sec": 0, "nsec": 0}
# Keep last 1, reliable and transient local, in the numbers that every rosbag2 since Foxy reads.
_LATCHED = yaml.safe_dump(
    [
        {"history": 1, "depth": 1, "reliability": 1, "durability": 1, "liveliness": 1}
        | {name: dict(_NO_TIME) for name in ("deadline", "lifespan", "liveliness_lease_duration")}
        | {"avoid_ros_namespace_conventions": False}
    ]
)


class BagWriter:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._folder, self._file = folder, create(folder / FILE, "x")
        self._mcap = Writer(self._file)
        self._mcap.start("ros2", "shepherd_ros")
        self._schemas: dict[str, int] = {}
        self._channels: dict[str, int] = {}
        self._topics: dict[str, dict[str, str]] = {}
        self._counts = Counter[str]()
        self._first: int | None = None
        self._last = self._flushed = 0

    def write(self, topic: str, kind: str, t: float, data: bytes, latched: bool = False) -> None:
        if topic not in self._channels:
            self._add(topic, kind, _LATCHED if latched else "")
        # Never backward, so that the order of time is the order of writing.
        now = self._last = max(self._last, round(t * 1e9))
        self._first = now if self._first is None else self._first
        if now - self._flushed >= _FLUSH_PERIOD:
            self.flush()
        self._counts[topic] += 1
        self._mcap.add_message(self._channels[topic], now, data, now, self._counts[topic])

    def flush(self) -> None:
        self._flushed = self._last
        self._mcap.flush()
        start = {"nanoseconds_since_epoch": self._first or 0}
        duration = {"nanoseconds": self._last - (self._first or 0)}
        span = {"starting_time": start, "duration": duration, "message_count": self._counts.total()}
        information = {
            "version": 5,
            "storage_identifier": "mcap",
            **span,
            "topics_with_message_count": [
                {"topic_metadata": about, "message_count": self._counts[topic]}
                for topic, about in self._topics.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [FILE],
            "files": [
                {"path": FILE, **span, "starting_time": dict(start), "duration": dict(duration)}
            ],
        }
        write_whole(
            self._folder / METADATA, yaml.safe_dump({"rosbag2_bagfile_information": information})
        )

    def close(self) -> None:
        self.flush()
        self._mcap.finish()
        self._file.close()

    def _add(self, topic: str, kind: str, qos: str) -> None:
        if kind not in self._schemas:
            definition = cdr.store().generate_msgdef(kind, ros_version=2)[0]
            self._schemas[kind] = self._mcap.register_schema(kind, "ros2msg", definition.encode())
        offered = {"offered_qos_profiles": qos}
        self._channels[topic] = self._mcap.register_channel(
            topic, "cdr", self._schemas[kind], offered
        )
        self._topics[topic] = {
            "name": topic,
            "type": kind,
            "serialization_format": "cdr",
            **offered,
        }
