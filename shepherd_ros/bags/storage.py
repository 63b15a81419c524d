"""Reads one file of a bag from start to end, as far as it is whole."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

import zstandard
from mcap import records
from mcap.stream_reader import StreamReader
from rosbags import rosbag1

from shepherd_ros.bags import cdr
from shepherd_ros.core.errors import InputError

MAX_RECORD_BYTES = 1 << 30
_ZSTD = b"\x28\xb5\x2f\xfd"


class Topic(NamedTuple):
    name: str
    #: As ROS 2 spells it.
    kind: str
    encoding: str


class Record(NamedTuple):
    topic: Topic
    #: When it was recorded, in seconds.
    t: float
    data: bytes

    def message(self) -> Any:
        data = self.data
        if self.topic.encoding == "cdr" and data[:4] == _ZSTD:  # no CDR begins so
            try:
                data = zstandard.ZstdDecompressor().stream_reader(data).read(MAX_RECORD_BYTES)
            except zstandard.ZstdError:
                raise InputError("a compressed message is damaged") from None
        return cdr.deserialised(self.topic.kind, data, self.topic.encoding == "ros1")


#: A topic comes before its first message.
Contents = Iterator[Topic | Record]


def _topic(name: str, kind: str, encoding: str) -> Topic:
    if kind.count("/") == 1:
        kind = kind.replace("/", "/msg/")
    return Topic(name, kind.replace("tf/msg/tfMessage", "tf2_msgs/msg/TFMessage"), encoding)


def _mcap(path: Path) -> Contents:
    kinds: dict[int, str] = {}
    topics: dict[int, Topic] = {}
    with path.open("rb") as file:
        reader = StreamReader(file, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES)
        for record in reader.records:
            if isinstance(record, records.Message):
                yield Record(topics[record.channel_id], record.log_time / 1e9, record.data)
            elif isinstance(record, records.Schema):
                kinds[record.id] = record.name
            elif isinstance(record, records.Channel):
                kind = kinds.get(record.schema_id, "")
                topics[record.id] = _topic(record.topic, kind, record.message_encoding)
                yield topics[record.id]


def _sqlite(path: Path) -> Contents:
    with ExitStack() as stack:
        journal, options = Path(f"{path}-wal"), "immutable=1"
        if journal.exists() and journal.stat().st_size:
            # A killed recorder's last messages are in there, and reading them changes the files.
            scratch = stack.enter_context(tempfile.TemporaryDirectory())
            shutil.copyfile(journal, Path(scratch, journal.name))
            path, options = shutil.copyfile(path, Path(scratch, path.name)), ""
        address = f"{path.absolute().as_uri()}?{options}"
        database = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
        database.execute("PRAGMA writable_schema = ON")  # lets a file that is cut short be opened
        listed = database.execute("SELECT id, name, type, serialization_format FROM topics")
        topics = {number: _topic(*about) for number, *about in listed}
        yield from topics.values()
        query = "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
        for number, stamp, data in database.execute(query):
            yield Record(topics[number], stamp / 1e9, data)


def _ros1(path: Path) -> Contents:
    try:
        with rosbag1.Reader(path) as reader:
            topics = {c.id: _topic(c.topic, c.msgtype, "ros1") for c in reader.connections}
            yield from topics.values()
            for connection, stamp, data in reader.messages():
                yield Record(topics[connection.id], stamp / 1e9, data)
    except rosbag1.ReaderError:
        raise InputError("its index is missing or damaged; `rosbag reindex` may mend it") from None


def _zstd(path: Path) -> Contents:
    with tempfile.TemporaryDirectory() as scratch:
        with path.open("rb") as packed, (inner := Path(scratch, "inner")).open("wb") as plain:
            zstandard.ZstdDecompressor().copy_stream(packed, plain)
        if not (read := reader_for(inner)) or read is _zstd:
            raise InputError("what it holds is not a bag")
        yield from read(inner)


_READERS = {b"\x89MCAP": _mcap, b"SQLite format 3": _sqlite, b"#ROSBAG": _ros1, _ZSTD: _zstd}


def reader_for(path: Path) -> Callable[[Path], Contents] | None:
    """By how the file begins, whatever it is called."""
    with path.open("rb") as file:
        start = file.read(16)
    return next((read for magic, read in _READERS.items() if start.startswith(magic)), None)
