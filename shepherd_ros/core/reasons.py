"""What a robot is doing and why, as codes. Logic reads these; `wording` makes words of them."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any


class State(str, Enum):
    SEARCHING = "searching"
    COLLECTING = "collecting"
    DRIVING = "driving"
    SHEDDING = "shedding"
    HOLDING = "holding"
    WAITING = "waiting"
    RESTING = "resting"
    RETURNING = "returning"
    GAVE_UP = "gave up"
    STOPPED = "stopped"
    #: The gate has changed the command, and has not stopped the robot.
    LIMITED = "limited"


class Code(str, Enum):
    @staticmethod
    def _generate_next_value_(name: str, *_: Any) -> str:
        return name.lower()

    # Searching
    LOOKING_FOR_FLOCK = auto()
    LOOKING_FOR_MORE = auto()
    CHECKING_FOR_STRAYS = auto()
    INSPECTING = auto()
    # Working
    COUNTING = auto()
    DRIVING = auto()
    BUNCHING = auto()
    FETCHING_STRAY = auto()
    FETCHING_STRAYS = auto()
    GOING_ROUND = auto()
    ALIGNING = auto()
    EASING_OFF = auto()
    LEADING = auto()
    CALLING = auto()
    PRESSING_STEADILY = auto()
    PRESSING_ON_MOB = auto()
    GOING_ROUND_MOB = auto()
    FOLLOWING_POLICY = auto()
    FOLLOWING_RULE = auto()
    # Shedding
    TOO_FEW_TO_SHED = auto()
    WAITING_FOR_GAP = auto()
    ASKING_TO_PART = auto()
    WALKING_INTO_GAP = auto()
    KEEPING_APART = auto()
    # Not working
    HOLDING = auto()
    SLIPPING_OUT = auto()
    HELD_IN = auto()
    WATCHING = auto()
    LEAVING_FULL_PEN = auto()
    LEAVING_TO_TEAMMATES = auto()
    NOT_YET_STEPPED = auto()
    WAITING_FOR_START = auto()
    WAITING_FOR_SENSORS = auto()
    FINDING_HEADING = auto()
    COMING_HOME = auto()
    HOME = auto()
    SWAPPING_BATTERY = auto()
    BATTERY_LOW = auto()
    BATTERY_SILENT = auto()
    RESTING_AFTER_RUNNING = auto()
    RESTING_AFTER_TIME = auto()
    RESTING_AFTER_DISTANCE = auto()
    # A handler's commands
    LYING_DOWN = auto()
    COMING_BACK = auto()
    BACK_AT_START = auto()
    WALKING_UP = auto()
    FLANKING_CLOCKWISE = auto()
    FLANKING_ANTICLOCKWISE = auto()
    NO_ANIMAL_IN_SIGHT = auto()
    NO_WAY_ROUND = auto()
    # Giving up
    UNREACHABLE = auto()
    NO_RESPONSE = auto()
    DRIFTING_BACK = auto()
    SPLITTING_UP = auto()
    SLIPPING_PAST = auto()
    STOPPED_FOLLOWING = auto()
    WILL_NOT_PART = auto()
    BUNCH_TOO_TIGHTLY = auto()
    PEN_FULL = auto()
    UNDER_WIRE = auto()
    PERSON_IN_THE_WAY = auto()
    # Why something is unreachable
    NO_WAY_HOME = auto()
    IN_NO_GO = auto()
    BEYOND_BOUNDARY = auto()
    FENCED_OFF = auto()
    # Notes, which follow another reason
    JOB = auto()
    NEXT_WAYPOINT = auto()
    COUNTED_THROUGH = auto()
    ROUND_OBSTACLE = auto()
    OVER_WIRE = auto()
    HELD_BACK = auto()
    LEFT_BEHIND = auto()
    DONE = auto()
    NOT_AS_TOLD = auto()
    # Stopped, since it may not move
    NOT_STARTED = auto()
    PAUSED = auto()
    ESTOP = auto()
    ESTOP_LATCHED = auto()
    NO_HEARTBEAT = auto()
    HEARTBEAT_LOST = auto()
    PILOT_IN_CONTROL = auto()
    AUTOPILOT_SILENT = auto()
    WAITING_FOR_PILOT = auto()
    LONG_FAULT = auto()
    NODE_DIED = auto()
    OTHER_COMMANDER = auto()
    ROBOT_UNFIT = auto()
    # Stopped, since it is in doubt
    NO_INPUT = auto()
    STALE_INPUT = auto()
    INPUT_AHEAD = auto()
    NOT_FINITE = auto()
    OFF_THE_MAP = auto()
    TIME_WENT_BACK = auto()
    NO_VELOCITY = auto()
    LOOKING_ROUND = auto()
    ON_THE_GROUND = auto()
    OUT_OF_BOUNDS = auto()
    POSITION_UNSURE = auto()
    POSITION_UNSURE_BY_FENCE = auto()
    PERSON_NEAR = auto()
    # Limited by the gate
    SPEED_LIMIT = auto()
    NO_ROOM_FOR_HEADING = auto()
    CLIMBING_FIRST = auto()
    HEIGHT_BAND = auto()
    AVOIDING_FENCE = auto()
    AVOIDING_FENCE_OR_ZONE = auto()
    AVOIDING_WIRE = auto()
    AVOIDING_ANIMAL = auto()
    AVOIDING_ROBOT = auto()
    AVOIDING_OBSTACLE = auto()
    AVOIDING_PERSON = auto()

    def __call__(self, **details: Any) -> "Reason":
        return Reason(self, details)


@dataclass(frozen=True)
class Reason:
    code: Code
    #: The counts and distances that go with the code. One may be a further reason.
    details: dict[str, Any]
    notes: tuple["Reason", ...] = ()

    def noting(self, note: "Reason") -> "Reason":
        return replace(self, notes=(*self.notes, note))


#: The codes with which a gate waits to be started again.
PAUSES = frozenset(
    code.value
    for code in (
        *(Code.NOT_STARTED, Code.PAUSED, Code.ESTOP, Code.HEARTBEAT_LOST, Code.PILOT_IN_CONTROL),
        *(Code.LONG_FAULT, Code.NODE_DIED, Code.OTHER_COMMANDER, Code.ROBOT_UNFIT),
    )
)
