"""How it went, in a sentence or two."""

from typing import Any


def outcome(result: dict[str, Any]) -> str:
    """Of a scored run."""
    counts = f"{result['penned']} of {result['total']}"
    lost = f", {result['lost']} lost" if result["lost"] else ""
    head = f"Done: {counts} in" if result["success"] else f"Not done: {counts}{lost} after"
    return (
        f"{head} {result['time_s']:.0f} s. Closest approach {result['min_distance_m']} m, "
        f"running {result['running_fraction']:.1%} of the time, "
        f"{result['violations']} safety violations."
        + (f"\nIt {result['gave_up']}." if result["gave_up"] else "")
    )


def headline(summary: dict[str, Any]) -> str:
    """Of anything that was analysed."""
    if summary["animals"] is None:
        return "Whether there are animals is not known: no sensor in it could be used."
    if not summary["animals"]:
        return "No animals were found in {frames} frames, {duration_s:g} s.".format(**summary)
    return (
        "{animals} animals, {frames} frames, {duration_s:g} s. "
        "Mean hull area {hull_area_mean:.2f} {units}², mean spread {spread_mean:.3f} {units}."
    ).format(**summary)
