"""The words for each reason code. They are for people, and no logic reads them."""

from shepherd_ros.core.reasons import Code, Reason

TEMPLATES = {
    Code.LOOKING_FOR_FLOCK: "looking for the flock",
    Code.LOOKING_FOR_MORE: "looking for {missing} more",
    Code.CHECKING_FOR_STRAYS: "checking for strays",
    Code.INSPECTING: "looking at what may be an animal, at ({x:.0f}, {y:.0f})",
    Code.COUNTING: "walking round them to count them: {count}",
    Code.DRIVING: "driving {count}",
    Code.BUNCHING: "bunching {count}",
    Code.FETCHING_STRAY: "fetching 1 stray",
    Code.FETCHING_STRAYS: "fetching {count} strays",
    Code.GOING_ROUND: "going round, then {then}",
    Code.ALIGNING: "waiting for them to turn",
    Code.EASING_OFF: "easing off: they are hurrying",
    Code.LEADING: "leading {count}",
    Code.CALLING: "going back to call one that lags",
    Code.PRESSING_STEADILY: "pressing steadily on {count}, so as not to crush them",
    Code.PRESSING_ON_MOB: "pressing on the mob's edge",
    Code.GOING_ROUND_MOB: "going round the mob",
    Code.FOLLOWING_POLICY: "following the learned policy",
    Code.FOLLOWING_RULE: "following the rule {name!r}",
    Code.TOO_FEW_TO_SHED: "too few animals are known to shed any",
    Code.WAITING_FOR_GAP: "waiting for a gap to open",
    Code.ASKING_TO_PART: "asking them to part",
    Code.WALKING_INTO_GAP: "walking into a gap of {gap:.0f} m",
    Code.KEEPING_APART: "keeping {shed} and {rest} apart",
    Code.HOLDING: "holding {count}",
    Code.SLIPPING_OUT: "leaving the pen without them",
    Code.HELD_IN: "in the pen, since they will not let it leave without them",
    Code.WATCHING: "watching {count}",
    Code.LEAVING_FULL_PEN: "leaving the pen: they have no room to give way",
    Code.LEAVING_TO_TEAMMATES: "leaving it to teammates",
    Code.NOT_YET_STEPPED: "not yet stepped",
    Code.WAITING_FOR_START: "waiting to be started",
    Code.WAITING_FOR_SENSORS: "waiting for its sensors",
    Code.FINDING_HEADING: "walking ahead to find its heading",
    Code.COMING_HOME: "coming home: {why}",
    Code.HOME: "home: {why}",
    Code.SWAPPING_BATTERY: "home: having its battery changed",
    Code.BATTERY_LOW: "its battery is at {charge:.0%}",
    Code.BATTERY_SILENT: "its battery does not report",
    Code.RESTING_AFTER_RUNNING: (
        "resting the animals for {left:.0f} s more: they have run for {used:.0f} s"
    ),
    Code.RESTING_AFTER_TIME: (
        "resting the animals for {left:.0f} s more: they have been driven for {used:.0f} s"
    ),
    Code.RESTING_AFTER_DISTANCE: (
        "resting the animals for {left:.0f} s more: they have been driven {used:.0f} m"
    ),
    Code.LYING_DOWN: "lying down",
    Code.COMING_BACK: "that'll do: coming back",
    Code.BACK_AT_START: "that'll do: back at its start",
    Code.WALKING_UP: "walking up",
    Code.FLANKING_CLOCKWISE: "come by: going round them clockwise",
    Code.FLANKING_ANTICLOCKWISE: "away: going round them anticlockwise",
    Code.NO_ANIMAL_IN_SIGHT: "{word}: waiting, as it sees no animal",
    Code.NO_WAY_ROUND: "{word}: waiting, as there is no way round",
    Code.UNREACHABLE: "{why}; more robots would not help",
    Code.NO_WAY_HOME: "no open way leads from the animals to the goal",
    Code.IN_NO_GO: "it cannot reach them, since they are {gap:.0f} m inside a no-go zone",
    Code.BEYOND_BOUNDARY: "it cannot reach them, since they are {gap:.0f} m beyond the boundary",
    Code.FENCED_OFF: "it cannot reach them, since a fence, hazard or zone keeps it {gap:.0f} m off",
    Code.UNDER_WIRE: (
        "they stay by a power line, where it must keep too far off to move them; "
        "a robot that walks would help"
    ),
    Code.PEN_FULL: "the pen is full, with {count} in it; more robots would not help",
    Code.PERSON_IN_THE_WAY: (
        "a person at ({x:.0f}, {y:.0f}) keeps it from the animals; more robots would not help"
    ),
    Code.NO_RESPONSE: (
        "they do not give way even at the closest safe distance; more robots would not help"
    ),
    Code.DRIFTING_BACK: (
        "no progress for {minutes:.0f} minutes, since they drift back as fast as they are "
        "moved; more robots would probably help"
    ),
    Code.SPLITTING_UP: (
        "no progress for {minutes:.0f} minutes, since they are in {groups} groups that will not"
        " stay together; more robots would probably help"
    ),
    Code.SLIPPING_PAST: (
        "no progress for {minutes:.0f} minutes, since they slip past on one side while it "
        "covers the other; more robots would probably help"
    ),
    Code.STOPPED_FOLLOWING: (
        "no progress for {minutes:.0f} minutes, since some will neither follow it home nor be "
        "driven; more robots would not help"
    ),
    Code.WILL_NOT_PART: ("they would not part in {tries} tries; more robots would not help"),
    Code.BUNCH_TOO_TIGHTLY: "they bunch too tightly, and no gap opened in {tries} tries; use yards",
    Code.JOB: " (job {number} of {jobs})",
    Code.NEXT_WAYPOINT: " (waypoint {number})",
    Code.COUNTED_THROUGH: " ({count} through)",
    Code.OVER_WIRE: " (high, for a power line)",
    Code.ROUND_OBSTACLE: " (round an obstacle)",
    Code.HELD_BACK: "; {why}",
    Code.LEFT_BEHIND: "; leaving {count} that will not move, at ({x:.0f}, {y:.0f})",
    Code.DONE: "; done",
    Code.NOT_AS_TOLD: ", though it was told {told}",
    Code.NOT_STARTED: "not started",
    Code.PAUSED: "paused",
    Code.ESTOP: "e-stop",
    Code.ESTOP_LATCHED: "e-stop is latched: call clear_estop",
    Code.NO_HEARTBEAT: "no heartbeat from the operator",
    Code.HEARTBEAT_LOST: "the operator's heartbeat was lost",
    Code.PILOT_IN_CONTROL: "the pilot has taken control",
    Code.AUTOPILOT_SILENT: "no word from the autopilot",
    Code.WAITING_FOR_PILOT: "waiting for the pilot to hand over",
    Code.LONG_FAULT: "paused after a long fault ({fault})",
    Code.NODE_DIED: "paused, since the {node} node died",
    Code.ROBOT_UNFIT: "paused, since {what}",
    Code.OTHER_COMMANDER: "paused, since {what}",
    Code.NO_INPUT: "no {input} yet",
    Code.STALE_INPUT: "no {input} for {age:.1f} s",
    Code.INPUT_AHEAD: "{input} is stamped {ahead:.1f} s ahead: are clocks mixed?",
    Code.NOT_FINITE: "{input} is not finite",
    Code.OFF_THE_MAP: "{input} is not finite, or is off the map",
    Code.TIME_WENT_BACK: "time went back from {t:g} s; make a new Herder for a new run",
    Code.NO_VELOCITY: "stopped: the tactic gave no velocity",
    Code.LOOKING_ROUND: "looking round first",
    Code.ON_THE_GROUND: "on the ground: the pilot must take off",
    Code.OUT_OF_BOUNDS: "outside the paddock, or in a no-go zone",
    Code.POSITION_UNSURE: "its position may be {doubt:.1f} m out",
    Code.POSITION_UNSURE_BY_FENCE: (
        "its position may be {doubt:.1f} m out, with a fence {gap:.1f} m off"
    ),
    Code.PERSON_NEAR: "a person is {gap:.0f} m away",
    Code.SPEED_LIMIT: "slowed to its speed limit",
    Code.NO_ROOM_FOR_HEADING: "too near a fence to find its heading: drive it",
    Code.CLIMBING_FIRST: "going to its working height first",
    Code.HEIGHT_BAND: "keeping to its height band",
    Code.AVOIDING_FENCE: "keeping clear of a fence",
    Code.AVOIDING_FENCE_OR_ZONE: "keeping clear of a fence or no-go zone",
    Code.AVOIDING_WIRE: "keeping clear of a power line",
    Code.AVOIDING_ANIMAL: "keeping clear of an animal",
    Code.AVOIDING_ROBOT: "keeping clear of a robot",
    Code.AVOIDING_OBSTACLE: "keeping clear of an obstacle",
    Code.AVOIDING_PERSON: "keeping clear of what may be a person",
}


def words(reason: Reason | None) -> str:
    if reason is None:
        return ""
    details = {k: words(v) if isinstance(v, Reason) else v for k, v in reason.details.items()}
    return TEMPLATES[reason.code].format(**details) + "".join(map(words, reason.notes))
