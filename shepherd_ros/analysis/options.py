"""What a user may say about an input that the input does not say itself."""

from dataclasses import dataclass

from shepherd_ros.core.errors import InputError

_CAMERA = "scale", "height", "fov", "tilt", "ground"
_TABLE = {"columns": "column", "dogs": "dog", "dates": "dates", "rate": "rate"}


@dataclass(frozen=True)
class Options:
    kinds: tuple[str, ...] = ()
    #: The names of tags that dogs wore.
    dogs: tuple[str, ...] = ()
    #: Pairs of what we call a column and its title in the table, which is empty for none.
    columns: tuple[tuple[str, str], ...] = ()
    #: `day-first`, `month-first` or `year-first`.
    dates: str | None = None
    #: Frames a second, where a tracker counts frames.
    rate: float | None = None
    #: The ends of the stretch to use, as they were typed.
    start: str | None = None
    end: str | None = None
    gate: tuple[float, float] | None = None
    imagery: str | None = None
    detector: str = "auto"
    #: Metres a pixel, and the camera's height above the ground, in the first frame.
    scale: float | None = None
    height: float | None = None
    #: Radians: across the frame, and down from level.
    fov: float | None = None
    tilt: float | None = None
    #: What a subtitle file's height reads on the animals' ground.
    ground: float | None = None
    #: Whether they are given for several unlike inputs, of which each takes what it needs.
    shared: bool = False

    def refuse_camera(self, *but: str) -> None:
        for name in () if self.shared else _CAMERA:
            if getattr(self, name) is not None and name not in but:
                why = "tracks have no camera" if but else "this is in metres already"
                raise InputError(f"--{name} is for video, and {why}")

    def refuse_table(self) -> None:
        for name, flag in () if self.shared else _TABLE.items():
            if getattr(self, name):
                raise InputError(f"--{flag} is for track files, and this is not one")
