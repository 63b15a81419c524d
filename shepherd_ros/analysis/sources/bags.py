"""One bag, or one from each robot, as a single story."""

import heapq
import itertools
import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shepherd_ros.analysis.options import Options
from shepherd_ros.analysis.sampling import Thinned
from shepherd_ros.analysis.sources import merging
from shepherd_ros.analysis.sources.footage import Footage
from shepherd_ros.analysis.sources.one_bag import IMAGES, Glimpse, OneBag
from shepherd_ros.analysis.subject import Moment, Subject, Worker
from shepherd_ros.analysis.tracks.stretch import within_stretch
from shepherd_ros.bags.reader import Bag
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.geometry import Array
from shepherd_ros.core.values import Image
from shepherd_ros.messages.sensors import decode_image

MAX_BAGS = 32
_SKETCH_FRAMES = 4000
_STALE = 1.0  # s
_AGREED = 0.15  # s between clocks that are left as they are


class _Spooled:
    """A bag's glimpses on disk, since its place and clock are known only at its end."""

    def __init__(self, source: OneBag) -> None:
        self.source, self.offset = source, 0.0
        self.to_shared: Callable[[Array], Array] = lambda points: points
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (`glimpses` closes it)
        self._sketch = Thinned[tuple[float, Array]](_SKETCH_FRAMES)
        for glimpse in source.glimpses():
            pickle.dump(glimpse, self._file)
            self._sketch.add(merging.sketched(glimpse.t, glimpse.tracks))

    @property
    def sketch(self) -> merging.Sketch:
        return [(t + self.offset, self.to_shared(points)) for t, points in self._sketch.items]

    def __len__(self) -> int:
        return self._sketch.offered

    def glimpses(self, index: int) -> Iterator[tuple[float, int, Glimpse]]:
        with self._file as file:
            file.seek(0)
            for _ in range(len(self)):
                t, tracks, workers = pickle.load(file)
                tracks = [
                    replace(these, positions=self.to_shared(these.positions)) for these in tracks
                ]
                for name, worker in workers.items():
                    x, y = self.to_shared(np.array([worker[1:3]]))[0].tolist()
                    workers[name] = worker._replace(x=x, y=y)
                yield t + self.offset, index, Glimpse(t, tracks, workers)


def read_bags(
    paths: Sequence[Path], subject: Subject, options: Options, folder: Path
) -> Iterator[Moment]:
    if len(paths) > MAX_BAGS:
        raise InputError(f"{len(paths)} bags is over the limit of {MAX_BAGS}")
    sources = [OneBag(Bag(path), options.detector) for path in paths]
    spools = [_Spooled(source) for source in sources]
    counts = Counter[str]()
    for source in sources:
        counts.update(source.bag.counts)
        subject.notes += [
            f"{source.bag.path.name}: " * (len(paths) > 1) + note for note in source.notes
        ]
        subject.result = subject.result or source.result
        if source.scenario and not subject.scenario:
            subject.adopt(source.scenario)
    subject.topics, subject.counted = dict(counts), True
    subject.duration = max(source.bag.duration for source in sources)
    if not (spools := [spool for spool in spools if len(spool)]):
        return _without_tracks(sources, subject, options, folder)
    options.refuse_camera()
    if georeference := spools[0].source.georeference:
        subject.to_geographic = georeference.to_geographic
        if not (georeference.oriented or subject.scenario):
            subject.notes.append(
                "The robot moved too little to show north, so y was taken to be north."
            )
    for index in range(1, len(spools)):
        _align(spools[index], spools[:index], subject)
    return within_stretch(_merged(spools, subject), lambda moment: moment.t, options, subject.notes)


def _without_tracks(
    sources: list[OneBag], subject: Subject, options: Options, folder: Path
) -> Iterator[Moment]:
    source = max(sources, key=lambda source: source.unplaced.total())
    if source.unplaced:
        topic = source.unplaced.most_common(1)[0][0]
        subject.notes[:] = [note for note in subject.notes if f"{topic}: " not in note]
        subject.notes.append(f"Nothing places or calibrates {topic}, so it was read as a video.")
        rate = source.bag.counts[topic] / max(source.bag.duration, 0.1)
        frames = within_stretch(
            _frames(source.bag, topic, subject), lambda frame: frame[0], options, subject.notes
        )
        first = list(itertools.islice(frames, 1))
        footage = Footage(subject, options, [bgr for _, bgr in first])
        return footage.moments(itertools.chain(first, frames), min(max(rate, 1.0), 120.0), folder)
    subject.legible = not any(s.unused or s.bag.problems or s.header for s in sources)
    if subject.legible:
        subject.notes.append(
            "It has no message from a camera or a LIDAR, so no animal could show in it."
        )
    return iter(())


def _frames(bag: Bag, topic: str, subject: Subject) -> Iterator[tuple[float, Array]]:
    problems, shape = Counter[str](), None
    for record in bag.records():
        if record.topic.name == topic and record.topic.kind in IMAGES:
            try:
                image = decode_image(record.message(), None)
                if not isinstance(image, Image):
                    raise InputError("a depth image needs camera_info and a transform")
                if image.bgr.shape != (shape := shape or image.bgr.shape):
                    raise InputError("the images change size")
            except InputError as error:
                problems[str(error)] += 1
            else:
                yield record.t, image.bgr
    subject.legible = shape is not None
    subject.notes += [f"{topic}: {n} messages were not used: {why}." for why, n in problems.items()]


def _align(spool: _Spooled, earlier: list[_Spooled], subject: Subject) -> None:
    name = spool.source.bag.path.name
    own, shared = spool.source.georeference, earlier[0].source.georeference
    if own and shared:
        spool.to_shared = lambda points: shared.from_geographic(own.to_geographic(points))
    else:
        subject.notes.append(
            f"{name}: without GNSS in both, it was taken to share the first bag's frame."
        )
    sketch, first = spool.sketch, earlier[0].sketch
    offsets = (merging.clock_offset(other.sketch, sketch) for other in earlier)
    offset = next((offset for offset in offsets if offset is not None), None)
    if offset is None and sketch[0][0] <= first[-1][0] and first[0][0] <= sketch[-1][0]:
        subject.notes.append(
            f"{name}: the animals do not show whether its clock is right, so it was believed."
        )
    elif offset is None:
        spool.offset = first[0][0] - sketch[0][0]
        subject.notes.append(
            f"{name}: its times do not overlap the first bag's, and the animals do not show "
            "how they relate, so both were taken to begin together. Are they of one run?"
        )
    elif abs(offset) > _AGREED:
        spool.offset = offset
        subject.notes.append(
            f"{name}: {offset:+.1f} s was added to its clock, going by the animals."
        )


def _merged(spools: list[_Spooled], subject: Subject) -> Iterator[Moment]:
    merger, latest = merging.Merger(subject.head_count), dict[int, tuple[float, Glimpse]]()
    names = [set(spool.source.robots) for spool in spools]
    for t, index, glimpse in heapq.merge(*(spool.glimpses(i) for i, spool in enumerate(spools))):
        latest[index] = t, glimpse
        latest = {i: entry for i, entry in sorted(latest.items()) if t - entry[0] < _STALE}
        if index != min(latest):  # the first bag that is running sets the pace
            continue
        every, workers = [], dict[str, Worker]()
        for i, (then, known) in latest.items():
            every += [
                replace(k, positions=k.positions + k.velocities * (t - then)) for k in known.tracks
            ]
            for name, worker in known.workers.items():
                taken = any(name in earlier for earlier in names[:i])
                workers[f"{name} ({i + 1})" if taken else name] = worker
        if len(spools) == 1 and len(spools[0].source.trackers) == 1 and every:
            yield Moment(
                t, every[0].ids, every[0].positions, workers, every[0].unseen <= merging.IN_VIEW
            )
        else:
            ids, positions, seen = merger.merge(every)
            yield Moment(t, ids, positions, workers, seen)
