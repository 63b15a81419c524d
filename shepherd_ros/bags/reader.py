"""A bag, as a folder or a bare file. It counts what it reads, and says what it could not."""

import re
from collections.abc import Iterator
from pathlib import Path

from shepherd_ros.bags.storage import Record, Topic, reader_for
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.files import blaming, read_limited
from shepherd_ros.scenario import documents

SUFFIXES = (".mcap", ".db3", ".bag", ".zstd", ".active")
_MAX_METADATA_BYTES = 20_000_000


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / "metadata.yaml").exists() or bool(files_in(path))
    named = path.suffix.lower() in SUFFIXES or path.name == "metadata.yaml"
    return named or (path.is_file() and reader_for(path) is not None)


def files_in(folder: Path) -> list[Path]:
    files = {path for path in folder.glob("[!.]*") if path.suffix.lower() in SUFFIXES}
    # `ros2 bag play` leaves an unpacked copy beside a compressed file.
    files -= {path.with_suffix("") for path in files if path.suffix == ".zstd"}
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(12), path.name))


class Bag:
    def __init__(self, path: Path) -> None:
        """`path` may also be a bag's metadata.yaml, or the folder of a recorded run."""
        path = path.parent if path.name == "metadata.yaml" else path
        self.path = path = path / "bag" if (path / "bag").is_dir() else path
        #: Filled in by `records`.
        self.counts: dict[str, int] = {}
        self.problems: list[str] = []
        self.duration = 0.0
        self._promised, self._known_problems = 0, list[str]()
        with blaming(path):
            self._files = files_in(path) if path.is_dir() else [path]
            if not self._files:
                raise InputError("it holds no .mcap, .db3 or .bag file")
            if not any(map(reader_for, self._files)):
                raise InputError("this is not an MCAP, sqlite3 or ROS 1 bag, or it is empty")
        if (path / "metadata.yaml").is_file():
            self._read_metadata(path / "metadata.yaml")

    def _read_metadata(self, path: Path) -> None:
        """The files themselves are believed. This is only to tell whether any is missing."""
        try:
            document = documents.parse_yaml(read_limited(path, _MAX_METADATA_BYTES))
            information = document["rosbag2_bagfile_information"]
            self._promised = int(information["message_count"])
            listed = [Path(name).name for name in information["relative_file_paths"]]
        except (KeyError, TypeError, ValueError, RecursionError):
            self._known_problems.append("metadata.yaml is damaged, so files may be missing.")
            return
        present = {file.name.removesuffix(".zstd") for file in self._files}
        lost = [name for name in listed if name.removesuffix(".zstd") not in present]
        self._known_problems += [f"{name} is missing." for name in lost[:10]]

    def records(self) -> Iterator[Record]:
        self.counts, self.problems = {}, list(self._known_problems)
        first, last, total = None, 0.0, 0
        for file in self._files:
            before = total
            try:
                if not (read := reader_for(file)):
                    raise InputError("it is empty, or not part of a bag")
                for item in read(file):
                    if isinstance(item, Topic):
                        self.counts.setdefault(item.name, 0)
                        continue
                    self.counts[item.topic.name] += 1
                    first, last, total = item.t if first is None else first, item.t, total + 1
                    self.duration = max(self.duration, last - first)
                    yield item
            except Exception as error:  # each library has its own ways of meeting damage
                why = str(error) if isinstance(error, InputError) else "it is cut short or damaged"
                self.problems.append(
                    f"{file.name}: {why}. {total - before} messages were read from it"
                    + (f", up to {self.duration:.1f} s." if total > before else ".")
                )
        if total < self._promised:
            self.problems.append(
                f"{total} messages were read, of {self._promised} in metadata.yaml."
            )
        if self.problems and not total:
            raise InputError(f"{self.path}: {' '.join(self.problems)}")
