"""How it went, in a sentence or two."""

from typing import Any

from shepherd_ros.analysis.clock import lasting
from shepherd_ros.core.tally import WHY_IN_WORDS, Count
from shepherd_ros.core.tasks import Drive, Gather, Move, Orders, Pen, Shed, Stage

_WORTH_SAYING = 0.6  # of a full charge
_MOST_NAMED = 10
_ENDINGS = {
    "done": "the task was done",
    "interrupted": "it was interrupted",
    "time_limit": "the time ran out",
}
_ANIMALS = {"all": "the flock", "shed": "those that were shed", "rest": "the rest"}


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def task_of(orders: Orders) -> str:
    return _sentence(", and then ".join(map(_stage_in_words, orders.stages)))


def _stage_in_words(stage: Stage) -> str:
    animals = _ANIMALS[stage.animals]
    match task := stage.task:
        case Pen():
            return f"pen {animals}"
        case Move():
            return f"move {animals} into {task.name or 'the other paddock'}"
        case Gather():
            return f"gather {animals} within {task.radius:g} m of its middle"
        case Shed():
            about = f", give or take {task.tolerance}," * bool(task.tolerance)
            return f"shed {task.count}{about} from {animals}"
        case Drive():
            verb = "hold {} at" if task.stay else "drive {} to"
            via = f", by {len(task.via)} waypoints" * bool(task.via)
            return "{} {:.0f}, {:.0f}".format(verb.format(animals), *task.centre) + via


def _score(result: dict[str, Any], orders: Orders | None) -> str:
    counts = f"{result['penned']} of {result['total']}"
    stages = orders.stages if orders else ()
    if stages and isinstance(
        shed := stages[min(result.get("jobs_done", 0), len(stages) - 1)].task, Shed
    ):
        about = "about " * bool(shed.tolerance) if result["success"] else ""
        counts = (
            f"{about}{shed.count} {'' if result['success'] else 'not '}shed from {result['total']}"
        )
    lost = f", {result['lost']} lost" if result["lost"] else ""
    head = f"Done: {counts} in" if result["success"] else f"Not done: {counts}{lost} after"
    return f"{head} {result['time_s']:.0f} s."


def verdict(result: dict[str, Any], orders: Orders | None = None) -> str:
    """Of a scored run, in one line."""
    return _score(result, orders) + _cause(result).replace("\n", " ")


def outcome(result: dict[str, Any], orders: Orders | None = None) -> str:
    """Of a scored run."""
    closest = "?" if result["min_distance_m"] is None else f"{result['min_distance_m']:.2f}"
    return (
        f"{_score(result, orders)} Closest approach {closest} m, "
        f"running {100 * result['running_fraction']:.1f}% of the time, "
        f"{result['violations']} safety violations."
        + _working_day(result)
        + _cause(result)
        + own_count(result, shed=bool(orders and isinstance(orders.task, Shed)))
    )


def ending(result: dict[str, Any]) -> str | None:
    """Why a scored run ended. Release 1's results say so only if it was done, or gave up."""
    reason = result.get("reason") or "done" * result["success"]
    words = f"it {result['gave_up']}" if result["gave_up"] else result.get("why")
    if reason == "done" and not result["success"]:
        words = "the robots said that they had finished, with the task not wholly done"
    words = words or _ENDINGS.get(reason, reason.replace("_", " "))
    return _sentence(words) if words else None


def _working_day(result: dict[str, Any]) -> str:
    """Where there was more to it than one job on one battery each."""
    jobs = " {jobs_done} of {jobs} jobs were done.".format(**result) if "jobs" in result else ""
    if result.get("lowest_charge", 1.0) > _WORTH_SAYING:
        return jobs
    return (
        jobs
        + " Batteries used: {batteries}, and the lowest fell to {lowest_charge:.0%}.".format(
            **result
        )
    )


def _cause(result: dict[str, Any]) -> str:
    if result["gave_up"]:
        return f"\nIt {result['gave_up']}."
    return f"\n{_sentence(why)}" if (why := result.get("why")) else ""


def own_count(result: dict[str, Any], shed: bool = False) -> str:
    """What the robots themselves said, on a line of its own. Release 1's results do not have it."""
    if "counted" not in result:
        return ""
    declared, left = result["declared_done_s"], len(result["left_behind"])
    said = "had not said that the job was done"
    if declared is not None:
        said = f"said at {declared:.0f} s that the job was done"
    listed = f", with {left} listed as left behind" * bool(left)
    where, truth = ("in all", "total") if shed else ("home", "penned")
    where += f", where the truth is {result[truth]}" if "unlisted" in result else ""  # if scored
    return f"\nThe robots counted {Count(**result['counted'])} {where}, and {said}{listed}."


def left_behind(result: dict[str, Any]) -> list[dict[str, Any]]:
    """With each place and reason in words."""
    return [
        {
            "place": f"{left['x']:.1f}, {left['y']:.1f}",
            "geographic": "{latitude:.6f}, {longitude:.6f}".format(**left)
            if "latitude" in left
            else "",
            "why": WHY_IN_WORDS.get(left["why"], left["why"]),
            "picture": left.get("picture"),
        }
        for left in result.get("left_behind", ())
    ]


def worth_a_look(summary: dict[str, Any]) -> str:
    flagged = [f"{one['id']} ({one['why']})" for one in summary["worth_a_look"]]
    more = f" and {len(flagged) - _MOST_NAMED} more" * (len(flagged) > _MOST_NAMED)
    animals = "animals" if len(flagged) > 1 else "animal"
    return f"Worth a look: {animals} {', '.join(flagged[:_MOST_NAMED])}{more}." * bool(flagged)


def headline(summary: dict[str, Any]) -> str:
    """Of anything that was analysed."""
    if summary["animals"] is None:
        return "Whether there are animals is not known: no sensor in it could be used."
    frames = f"{summary['frames']} frames, {lasting(summary['duration_s'])}."
    if not summary["animals"]:
        return f"No animals were found in {frames}"
    if summary["animals"] == 1:
        return f"1 animal, {frames}"
    if summary["spread_mean"] is None:
        return f"{summary['animals']} animals, {frames} No two were seen at once."
    return (
        f"{summary['animals']} animals, {frames} "
        "Mean hull area {hull_area_mean:.2f} {units}², mean spread {spread_mean:.3f} {units}."
    ).format(**summary)
