"""Every weight of the planner, with its unit and default. docs/planner.md explains the method.

Costs are in metres of the flock's way home, so a critic's weight is metres for each of its units.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Annotated, Any, NamedTuple, get_args, get_type_hints

from shepherd_ros.core import schema
from shepherd_ros.core.errors import InputError
from shepherd_ros.core.schema import Overrides, Range, Share, Speed

Metres = Annotated[float, Range(0.01, 500, "m")]
Seconds = Annotated[float, Range(0.1, 86_400, "s")]
Ratio = Annotated[float, Range(0, 100)]
Rate = Annotated[float, Range(0, 100, "1/s")]
Radians = Annotated[float, Range(0, 3.2, "rad")]
Crowding = Annotated[float, Range(0.1, 20, "1/m2")]
PerMetre = Annotated[float, Range(0, 1000, "m/m")]
Step = Annotated[float, Range(0.1, 10, "s")]


@dataclass(frozen=True, kw_only=True)
class CollectOrDriveConfig(Overrides):
    mob_radius: Annotated[
        Metres, "An animal farther than this from the middle is to be collected."
    ] = 6.0
    mob_growth: Annotated[Metres, "Added to `mob_radius`, times the root of the head count."] = 1.0
    # Over 1, a stray that will not move holds the whole flock back.
    collect_gathering: Annotated[
        PerMetre, "While collecting, what a metre from the flock's middle counts as."
    ] = 0.9
    drive_gathering: Annotated[
        PerMetre, "While driving, what a metre from the flock's middle counts as."
    ] = 0.7
    near_home: Annotated[Metres, "Within this, home gathers them better than their middle."] = 40.0
    pen_gathering: Annotated[Share, "The share of gathering that is kept at a pen's mouth."] = 0.3


@dataclass(frozen=True, kw_only=True)
class TargetConfig(Overrides):
    one_at_a_time: Annotated[bool, "If false, every animal counts alike."] = True
    nearness: Annotated[PerMetre, "What an animal loses for each metre from the robot."] = 0.47
    teammate_share: Annotated[
        PerMetre, "What an animal loses for each metre that a teammate is nearer."
    ] = 1.0
    animals_per_robot: Annotated[
        int, Range(1, 10_000), "A group gets one more robot for each so many animals."
    ] = 8
    group_radius: Annotated[Metres, "Animals this near the target are its group."] = 15.0
    idle_after: Annotated[Seconds, "A teammate that stands this long loses its claim."] = 20.0
    narrowing: Annotated[Ratio, "How far a wide flock turns the push inward."] = 0.112
    flank_gathering: Annotated[Ratio, "Multiplies gathering in the role `flank`."] = 1.5
    push_gathering: Annotated[Ratio, "Multiplies gathering in the role `push`."] = 0.6


@dataclass(frozen=True, kw_only=True)
class FlockModelConfig(Overrides):
    adapt: Annotated[bool, "If false, nothing is learned of the animals."] = True
    sample_size: Annotated[int, Range(2, 200), "How many animals stand for the flock."] = 20
    neighbourhood: Annotated[Metres, "Over this, animals move as their neighbours do."] = 6.5
    prior: Annotated[Seconds, "How many seconds of evidence the first guess is worth."] = 0.24
    drift_prior: Annotated[
        Seconds, "How many seconds of evidence it takes to believe in a drift."
    ] = 5.0
    memory: Annotated[Seconds, "How long evidence from one distance lasts there."] = 20.0
    stirring_speed: Annotated[Speed, "They go this fast at their flight distance."] = 0.2
    walking_speed: Annotated[Speed, "They go this fast at the stand-off."] = 0.55
    widest_zone: Annotated[Ratio, "The flight distance is at most so many stand-offs."] = 2.2
    steering_from: Annotated[Metres, "The stand-off from animals whose pace it cannot change."] = (
        26.0
    )
    individual_gain: Annotated[
        float, Range(0, 10, "1/m"), "How fast a stray is given a response of its own."
    ] = 0.4


@dataclass(frozen=True, kw_only=True)
class AlignThenPressConfig(Overrides):
    align_first: Annotated[bool, "If false, it presses whichever way they face."] = True
    zone: Annotated[Ratio, "The share of the flight distance inside which it aligns."] = 0.8
    aligned_speed: Annotated[Speed, "Animals that give way this fast are aligned."] = 0.3
    probe_speed: Annotated[Speed, "The fastest that it closes until they are aligned."] = 1.1
    ease_at: Annotated[Share, "It stops closing when more than this share runs."] = 0.2
    keep_off: Annotated[Ratio, "It then keeps this many times as far off as they ran from."] = 1.4
    startle_rate: Annotated[Rate, "How fast it learns to keep off, if they all run."] = 3.0
    forgetting: Annotated[Seconds, "How long it remembers that they ran."] = 100.0
    packed: Annotated[Crowding, "Nothing is learned from animals this tight."] = 2.4
    crushed: Annotated[Crowding, "It gives room to animals this tight."] = 2.75
    relief: Annotated[
        Rate, "How fast it gives room, for each animal a square metre over `crushed`."
    ] = 0.25


@dataclass(frozen=True, kw_only=True)
class DrivingPositionConfig(Overrides):
    few: Annotated[int, Range(1, 1000), "So many are walked along a fence to get them off it."] = 12
    along_fence: Annotated[Share, "The share of the stand-off used on a few at a fence."] = 0.65
    side_loyalty: Annotated[Ratio, "Its preference for the side that it is on."] = 0.45
    longest_chase: Annotated[Metres, "It heads off a few that it has walked so far from home."] = (
        60.0
    )
    fence_loyalty: Annotated[Ratio, "That preference while it walks a few along a fence."] = 1.5


@dataclass(frozen=True, kw_only=True)
class MpcConfig(Overrides):
    steps: Annotated[int, Range(2, 50), "The steps in each candidate move."] = 9
    samples: Annotated[int, Range(1, 2000), "Candidates drawn round the last best move."] = 42
    noise: Annotated[float, Range(0.05, 5), "The widest draw, as a share of the top speed."] = 0.8
    horizon: Annotated[Metres, "How far the robot can go in one candidate, at least."] = 8.4
    horizon_per_standoff: Annotated[PerMetre, "Added to `horizon` for each metre of stand-off."] = (
        0.84
    )
    horizon_per_width: Annotated[
        PerMetre, "Added to `horizon` for each metre of the flock's width."
    ] = 0.28
    shortest_step: Annotated[Step, "The least time that a step stands for."] = 0.7
    longest_step: Annotated[Step, "The most time that a step stands for."] = 2.8
    halfway: Annotated[Share, "How much the state halfway counts, beside the last."] = 0.55
    halfway_near_home: Annotated[
        Share, "`halfway` near home, where a quick gain may cost a long way round."
    ] = 0.1


@dataclass(frozen=True, kw_only=True)
class HindmostConfig(Overrides):
    weight: Annotated[PerMetre, "For the way home of the animals that are farthest behind."] = 0.7
    at_pen: Annotated[Ratio, "Multiplies the weight near a pen."] = 0.785
    softness: Annotated[Metres, "An animal this far ahead of the last counts a third as much."] = (
        1.8
    )
    softness_growth: Annotated[PerMetre, "Added to `softness` for each metre to go."] = 0.08


@dataclass(frozen=True, kw_only=True)
class WholeFlockConfig(Overrides):
    weight: Annotated[PerMetre, "For the mean way home."] = 0.3
    at_pen: Annotated[Ratio, "Multiplies the weight near a pen."] = 1.5


@dataclass(frozen=True, kw_only=True)
class WidthConfig(Overrides):
    weight: Annotated[PerMetre, "For the way home, times the flock's width in stand-offs."] = 0.28


@dataclass(frozen=True, kw_only=True)
class HurryConfig(Overrides):
    weight: Annotated[PerMetre, "For each metre that an animal goes faster than is calm."] = 3.0
    calm_speed: Annotated[Speed, "The fastest that is calm."] = 1.55
    arrival_speed: Annotated[
        Speed, "The fastest that is calm at the goal, which a brisk flock overshoots."
    ] = 0.82
    slowing: Annotated[Seconds, "The metres before the goal for each m/s over `arrival_speed`."] = (
        50.0
    )


@dataclass(frozen=True, kw_only=True)
class CrowdingConfig(Overrides):
    weight: Annotated[float, Range(0, 1e4, "s/m"), "For the square of a push that packs them."] = (
        20.0
    )
    useful: Annotated[Share, "The share of a push toward home that is let off."] = 0.9
    tight: Annotated[Crowding, "Animals that stand closer than this are in the mob."] = 1.2
    safe_lot: Annotated[int, Range(1, 50_000), "A mob of so many is too small to crush itself."] = (
        100
    )


@dataclass(frozen=True, kw_only=True)
class AnimalDistanceConfig(Overrides):
    weight: Annotated[Rate, "For each metre and second too close to an animal."] = 3.0


@dataclass(frozen=True, kw_only=True)
class BehindTargetConfig(Overrides):
    weight: Annotated[PerMetre, "For the robot's way to its driving position."] = 0.25
    near_home: Annotated[Ratio, "Multiplies the weight near home."] = 0.56
    ring: Annotated[Ratio, "That way goes round at this many flight distances."] = 1.2
    widest_ring: Annotated[Metres, "The largest flight distance that is counted."] = 28.0
    slack: Annotated[Radians, "This far to either side is nearly as good."] = 0.6
    sooner: Annotated[Ratio, "What the mean way to go counts, for a robot with speed to spare."] = (
        1.0
    )


@dataclass(frozen=True, kw_only=True)
class TeammateDistanceConfig(Overrides):
    weight: Annotated[PerMetre, "For each metre that it ends too close to a teammate."] = 0.3
    room: Annotated[Metres, "Too close is this, plus half the stand-off."] = 4.0


@dataclass(frozen=True, kw_only=True)
class PersonDistanceConfig(Overrides):
    weight: Annotated[PerMetre, "For each metre too close to a person, at each step."] = 3.0


@dataclass(frozen=True, kw_only=True)
class WallCrossingConfig(Overrides):
    weight: Annotated[float, Range(0, 1e6, "m"), "For going through a wall."] = 1000.0


@dataclass(frozen=True, kw_only=True)
class WallDistanceConfig(Overrides):
    weight: Annotated[PerMetre, "For each metre too close to a wall, at each step."] = 3.0


@dataclass(frozen=True, kw_only=True)
class SmoothnessConfig(Overrides):
    weight: Annotated[float, Range(0, 1000, "s"), "For each m/s that the velocity jumps."] = 0.08


@dataclass(frozen=True, kw_only=True)
class EffortConfig(Overrides):
    weight: Annotated[
        float, Range(0, 1000, "s/m"), "For each second, times the square of the speed over a walk."
    ] = 0.015
    walk: Annotated[Speed, "The speed that costs nothing."] = 1.6


@dataclass(frozen=True, kw_only=True)
class CriticsConfig(Overrides):
    """Each has a module of its name in `planning/mpc/critics`."""

    hindmost: HindmostConfig = HindmostConfig()
    whole_flock: WholeFlockConfig = WholeFlockConfig()
    width: WidthConfig = WidthConfig()
    hurry: HurryConfig = HurryConfig()
    crowding: CrowdingConfig = CrowdingConfig()
    animal_distance: AnimalDistanceConfig = AnimalDistanceConfig()
    behind_target: BehindTargetConfig = BehindTargetConfig()
    teammate_distance: TeammateDistanceConfig = TeammateDistanceConfig()
    person_distance: PersonDistanceConfig = PersonDistanceConfig()
    wall_crossing: WallCrossingConfig = WallCrossingConfig()
    wall_distance: WallDistanceConfig = WallDistanceConfig()
    smoothness: SmoothnessConfig = SmoothnessConfig()
    effort: EffortConfig = EffortConfig()


@dataclass(frozen=True, kw_only=True)
class ProgressConfig(Overrides):
    period: Annotated[float, Range(1, 600, "s"), "How often progress is reviewed."] = 10.0
    least_gain: Annotated[Metres, "Less than this for the average loose animal is a stall."] = 0.7
    standing: Annotated[Metres, "A robot that moves less than this in a period is standing."] = 3.5
    step_closer: Annotated[Share, "Each step closer multiplies the stand-off by this."] = 0.75
    straightness: Annotated[Share, "Net over total distance, under which it is dithering."] = 0.35
    commit_for: Annotated[Seconds, "The longest that it then sticks to one position."] = 45.0
    leave_after: Annotated[Seconds, "It leaves an animal that stands this much pressing."] = 20.0
    give_up_after: Annotated[Seconds, "It gives up after this long with no gain."] = 420.0
    no_way_after: Annotated[Seconds, "It gives up after this long with no open way home."] = 60.0


@dataclass(frozen=True, kw_only=True)
class CostToGoConfig(Overrides):
    berth: Annotated[Metres, "The room that a flock needs beside walls."] = 5.2
    berth_growth: Annotated[Metres, "Added to `berth`, times the root of the head count."] = 0.78
    wall_aversion: Annotated[PerMetre, "The extra cost of a metre right beside a wall."] = 3.0
    apron: Annotated[Share, "The share of `wall_aversion` that is kept in front of a pen."] = 0.25
    funnel: Annotated[PerMetre, "The extra cost of a metre beside the way into a pen."] = 1.0
    cone: Annotated[PerMetre, "How fast the way into a pen widens."] = 0.25
    lining_up: Annotated[PerMetre, "The extra cost of a metre well off a pen's axis."] = 0.5
    shunning: Annotated[Metres, "The room that a shed lot is given from the rest."] = 40.0


@dataclass(frozen=True, kw_only=True)
class SearchConfig(Overrides):
    forgetting: Annotated[Seconds, "After this, seen ground is as worth a look as unseen."] = 600.0
    slipping: Annotated[
        Seconds, "If some are missing, ground unseen this long is searched again."
    ] = 120.0
    leaning: Annotated[Share, "Each robot's liking for one side, which spreads a team."] = 0.25
    settling: Annotated[Seconds, "How long it holds a flock before it looks for more."] = 20.0


@dataclass(frozen=True, kw_only=True)
class CountConfig(Overrides):
    distance: Annotated[Metres, "How far from a grazing flock it walks round to count it."] = 21.0
    longest: Annotated[Seconds, "The longest that it spends on that."] = 60.0
    enough: Annotated[Share, "It stops sooner if the bounds are within this of the count."] = 0.05
    staying: Annotated[Seconds, "How long all must be home before it says that it is done."] = 8.0


@dataclass(frozen=True, kw_only=True)
class PenConfig(Overrides):
    main_body: Annotated[Share, "This share of the flock at the mouth is penned first."] = 0.33
    may_wait: Annotated[Share, "The largest share that is left to wait meanwhile."] = 0.15
    finishing: Annotated[Seconds, "The longest that it waits for that body's tail."] = 25.0
    patience: Annotated[Seconds, "With none going in for so long, it pens one lot alone."] = 60.0
    lot_time: Annotated[Seconds, "The longest that it keeps to that lot."] = 60.0
    guard_distance: Annotated[Metres, "The farthest that it stands from a full pen's mouth."] = 9.0
    crowded: Annotated[Crowding, "It keeps out of a pen that is stocked more tightly."] = 0.5


@dataclass(frozen=True, kw_only=True)
class LotsConfig(Overrides):
    first: Annotated[int, Range(2, 50_000), "The most that it takes through a gap at first."] = 130
    least_pace: Annotated[Speed, "After a lot that was slower than this, it takes fewer."] = 0.2


@dataclass(frozen=True, kw_only=True)
class SteadyPressConfig(Overrides):
    mob: Annotated[int, Range(2, 50_000), "A bunch of so many is pressed steadily at a gap."] = 120
    for_a_team: Annotated[int, Range(2, 50_000), "The same, when there are teammates."] = 40
    in_the_open: Annotated[
        int, Range(2, 50_000), "One of so many is pressed steadily anywhere."
    ] = 260
    tail: Annotated[Ratio, "The optimiser takes the last: so many times the root of all."] = 1.8
    crowding: Annotated[Crowding, "It keeps the gap at which the tightest stand like this."] = 2.55
    crowding_at_gap: Annotated[Crowding, "The same, when they are against a fence."] = 2.35
    gain: Annotated[Metres, "The gap widens by this for each animal a square metre more."] = 5.0
    reset: Annotated[Seconds, "It widens by as much again in this time."] = 25.0
    walk: Annotated[Speed, "The gap also widens while the mob goes faster than this."] = 0.5
    shortest_gap: Annotated[Metres, "From any nearer it would bore into them."] = 8.3
    longest_gap: Annotated[Metres, "It backs off no farther, unless they flee from farther."] = 18.0
    arc: Annotated[Radians, "How far from straight behind it goes in the open."] = 0.45
    arc_at_gap: Annotated[Radians, "How far it goes when the mob is against a fence."] = 1.1
    pace: Annotated[Speed, "How fast it goes round the mob."] = 1.0


@dataclass(frozen=True, kw_only=True)
class ShedConfig(Overrides):
    opening: Annotated[Metres, "It walks into a lane this wide."] = 8.0
    closed: Annotated[Metres, "It stops when the lane is this narrow."] = 4.0
    ask_from: Annotated[Metres, "The distance from which it first asks them to part."] = 8.0
    wait_from: Annotated[Metres, "The distance from which it lets them settle."] = 24.0
    wait_for: Annotated[Seconds, "How long it lets them settle."] = 20.0
    ask_for: Annotated[Seconds, "The longest that one try lasts."] = 60.0
    tries: Annotated[int, Range(1, 1000), "It gives up after this many."] = 20


@dataclass(frozen=True, kw_only=True)
class DensityConfig(Overrides):
    standoff: Annotated[Metres, "How far from a mob's edge it presses."] = 7.0
    berth: Annotated[Metres, "How far from the edge it goes round."] = 22.0
    nearness: Annotated[PerMetre, "What a place loses for each metre from the robot."] = 0.15


@dataclass(frozen=True, kw_only=True)
class PlannerConfig(Overrides):
    record_critics: Annotated[bool, "Whether each critic's cost is reported."] = False
    collect_or_drive: CollectOrDriveConfig = CollectOrDriveConfig()
    target: TargetConfig = TargetConfig()
    flock_model: FlockModelConfig = FlockModelConfig()
    align_then_press: AlignThenPressConfig = AlignThenPressConfig()
    driving_position: DrivingPositionConfig = DrivingPositionConfig()
    mpc: MpcConfig = MpcConfig()
    critics: CriticsConfig = CriticsConfig()
    progress: ProgressConfig = ProgressConfig()
    cost_to_go: CostToGoConfig = CostToGoConfig()
    search: SearchConfig = SearchConfig()
    count: CountConfig = CountConfig()
    pen: PenConfig = PenConfig()
    lots: LotsConfig = LotsConfig()
    steady_press: SteadyPressConfig = SteadyPressConfig()
    shed: ShedConfig = ShedConfig()
    density: DensityConfig = DensityConfig()

    @staticmethod
    def of(values: Mapping[str, Any]) -> "PlannerConfig":
        """From keys that are nested as in a scenario, or joined by dots as ROS parameters are."""
        if not isinstance(values, Mapping):
            raise InputError(f"planner: expected keys and values, not {values!r}")
        nested: dict[str, Any] = {}
        for key, value in _flattened(values):
            *sections, name = key.split(".")
            into = nested
            for section in sections:
                if not isinstance(into := into.setdefault(section, {}), dict):
                    raise InputError(f"planner.{key}: {section} is also given a value")
            into[name] = schema.dump(value)
        return schema.build(PlannerConfig, nested, "planner")


class Setting(NamedTuple):
    key: str
    value: Any
    #: None for a switch.
    range: Range | None
    meaning: str


def settings(config: Any, prefix: str = "") -> Iterator[Setting]:
    hints = get_type_hints(type(config), include_extras=True)
    for name in (field.name for field in fields(config)):
        if is_dataclass(value := getattr(config, name)):
            yield from settings(value, f"{prefix}{name}.")
        else:
            _, *limits, meaning = get_args(hints[name])
            yield Setting(prefix + name, value, limits[0] if limits else None, meaning)


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
