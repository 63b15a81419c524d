"""Readies `--out` for a simulated run, which writes into it as it goes."""

import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from shepherd_ros.analysis import folders
from shepherd_ros.core.errors import InputError

_NAMES = (*folders.REPORT, *folders.SCORED, *folders.SECOND_NAMES.values())


@dataclass(frozen=True)
class RunFolder:
    """It is claimed before the run is set up, and cleared only once that has gone well."""

    path: Path
    _replaced: list[str]
    _old_bag: list[Path]

    @staticmethod
    def claim(path: Path, overwrite: bool, record: bool, inputs: Collection[Path]) -> "RunFolder":
        folders.claim_folder(path, overwrite)
        ours, stay = folders.written_by_us(path), []
        for usual, second in folders.SECOND_NAMES.items():
            if folders.is_among(path / usual, inputs) or (
                (path / usual).exists() and usual not in ours
            ):
                stay.append(usual)
            elif folders.is_among(path / second, inputs):
                stay.append(second)
        replaced = [name for name in _NAMES if name not in stay]
        folders.refuse_to_replace((path / name for name in replaced), inputs)
        return RunFolder(path, replaced, _simulated_bag(path / "bag", record))

    def clear(self) -> Path:
        folders.make_room(self.path, self._replaced)
        for file in self._old_bag:
            file.unlink(missing_ok=True)
        if self._old_bag and not any((bag := self.path / "bag").iterdir()) and not bag.is_symlink():
            bag.rmdir()
        if (scenario := self.path / "scenario.yaml").exists():
            as_run = folders.free_name(self.path, scenario.name)
            print(f"note: {scenario} stays as it is, and this run's is {as_run}.", file=sys.stderr)
        return self.path


def _simulated_bag(bag: Path, record: bool) -> list[Path]:
    """The files of an earlier simulation's recording. A real robot's can never be made again."""
    if not bag.exists():
        return []
    from shepherd_ros.bags.reader import Bag, files_in
    from shepherd_ros.bags.recording import Header
    from shepherd_ros.bags.writer import FILE, METADATA

    try:
        header = Header.of(Bag(bag / FILE))
    except InputError:
        header = None
    simulated = header and header.about.get("driver") != "hardware"
    ours = [bag / FILE, bag / METADATA] if simulated else []
    theirs = {*files_in(bag), *bag.glob(METADATA)} - set(ours) if bag.is_dir() else {bag}
    if record and theirs:
        raise InputError(
            f"--record: {min(theirs)} is not an earlier simulation's, and is in the way of the "
            "new bag; move it, or name another --out"
        )
    return ours
