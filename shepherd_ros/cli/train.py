import json
import sys
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from shepherd_ros.analysis.folders import claim_folder, refuse_to_replace, unused_name
from shepherd_ros.cli.fetch import downloaded
from shepherd_ros.cli.options import files_named, json_option, out_options, require_extra
from shepherd_ros.core.errors import InputError

_POLICY_STEPS = 1_000_000
_OPINION_CROPS = 3000
_CORNERS = "4,1,4; 1,0,1; 4,1,4"
seed_option = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0)


@click.group()
def train() -> None:
    """Train a detector, a herding policy or a mean-field leader."""


@train.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--steps", type=click.IntRange(1, 10**7), default=1000, show_default=True)
@click.option(
    "--class", "classes", type=int, multiple=True, help="A label class that is the flock."
)
@click.option(
    "--from", "start", default="aerial", metavar="MODEL", help="Or `imagenet`, or `scratch`."
)
# For `make detector`, which also makes the two shipped models that are not trained further.
@click.option("--side-views", type=click.Path(exists=True, path_type=Path), hidden=True)
# And its empty ground that is kept from the network, so that the second opinion meets new mistakes.
@click.option("--unseen-ground", type=click.Path(exists=True, path_type=Path), hidden=True)
@seed_option
@out_options
@json_option
def detector(
    folders: tuple[Path, ...],
    steps: int,
    classes: tuple[int, ...],
    start: str,
    side_views: Path | None,
    unseen_ground: Path | None,
    seed: int,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> int:
    """Fine-tune the aerial detector on FOLDERS of images with YOLO-format labels."""
    require_extra("train", "torch", "onnx")
    import torch

    from shepherd_ros.analysis.photos import photos_in, read_photo
    from shepherd_ros.learning.aerial import dino, training
    from shepherd_ros.learning.aerial.examples import NO_BOXES, Example, read_examples
    from shepherd_ros.learning.aerial.mobilenet import BACKBONE, heat_net
    from shepherd_ros.learning.aerial.network import Net
    from shepherd_ros.learning.aerial.opinion import add_second_opinion
    from shepherd_ros.learning.aerial.view import fit_view
    from shepherd_ros.perception.detectors.networks.aerial import AerialFinder
    from shepherd_ros.perception.detectors.networks.catalogue import load_finder, model_file
    from shepherd_ros.perception.detectors.networks.second_opinion import FEATURES_FILE

    torch.manual_seed(seed)
    torch.set_num_threads(1)  # its threads would not survive the fork that training makes
    if start.lower() == "imagenet":
        require_extra("train", "safetensors", "huggingface_hub")
        from safetensors.torch import load_file

        net = heat_net(weights := load_file(downloaded(BACKBONE, "model.safetensors")))
    elif side_views:
        raise InputError("--side-views: it needs --from imagenet")
    elif start.lower() == "scratch":
        net = heat_net(None)
    elif isinstance(load_finder(start), AerialFinder):
        net = Net.read(model_file(start))
    else:
        raise InputError(f"--from {start}: only our own aerial network can be trained on")
    examples = read_examples(folders, classes)
    model = claim_folder(out or unused_name("detector"), overwrite) / "detector.onnx"
    refuse_to_replace([model], files_named(start))
    if side_views:
        above = [each for each in examples if not Path(each.site).is_relative_to(side_views)]
        beside = [read_photo(path) for path in photos_in(side_views)]
        fit_view(above, beside, weights, seed, model.with_name("view.onnx"))
        features = load_file(downloaded(dino.REPOSITORY, "model.safetensors"))
        dino.convert({k: v.numpy() for k, v in features.items()}, model.with_name(FEATURES_FILE))
    animals = sum(len(example.boxes) for example in examples)
    empty = sum(not len(example.boxes) for example in examples)
    label = f"{animals} animals in {len(examples)} images, {empty} taken as empty ground"
    losses = training.train(examples, net, steps, seed, model)
    with click.progressbar(losses, steps, label, file=sys.stderr) as progress:
        last = list(progress)[-50:]
    unseen = photos_in(unseen_ground) if unseen_ground else []
    grounds = [Example(read_photo(path), NO_BOXES) for path in unseen]
    add_second_opinion(examples, grounds, model, min(steps, _OPINION_CROPS), seed)
    click.echo(f"Use it with --detector {model}", err=True)
    if as_json:
        counts = {"images": len(examples), "animals": animals}
        click.echo(json.dumps({"model": str(model), **counts, "loss": sum(last) / len(last)}))
    return 0


@train.command()
@click.option("--steps", type=click.IntRange(1, 10**10), help=f"By default {_POLICY_STEPS:,}.")
@click.option("--no-curriculum", is_flag=True, help="Train on the last stage from the first.")
@click.option("--resume", is_flag=True, help="Carry on from the checkpoint in --out.")
@seed_option
@out_options
@json_option
def policy(
    steps: int | None,
    no_curriculum: bool,
    resume: bool,
    seed: int,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> int:
    """Train a policy for `--tactic learned` with PPO, in four stages."""
    require_extra("train", "torch", "stable_baselines3")
    from shepherd_ros.learning import curriculum
    from shepherd_ros.learning.exam import UNSEEN, examine
    from shepherd_ros.learning.progress import write_progress
    from shepherd_ros.planning.tactics.policy import Policy

    syllabus, kept = curriculum.Syllabus(steps or _POLICY_STEPS, seed, not no_curriculum), None
    if resume:
        if not out or no_curriculum or seed:
            raise InputError("--resume: give --out, and change nothing but --steps")
        syllabus, kept = curriculum.read_checkpoint(out)
        syllabus = replace(syllabus, steps=steps or syllabus.steps)
    out = claim_folder(out or unused_name("policy"), overwrite or resume)
    log = kept["log"] if kept else []
    try:
        for log in curriculum.train(syllabus, out, kept):
            line = "{steps:>11,} steps  stage {stage}  {success:4.0%} succeed"
            click.echo(line.format(**log[-1]), err=True)
    finally:
        if log:
            write_progress(log, out)
    file = out / curriculum.POLICY
    exam = examine(Policy.load(file), UNSEEN)
    click.echo(
        f"{exam['success']:.1%} of {len(UNSEEN)} unseen runs of stage four succeed.", err=True
    )
    click.echo(f"Use it with --tactic learned --set policy={file}", err=True)
    if as_json:
        reached = {key: log[-1][key] for key in ("steps", "stage")}
        click.echo(json.dumps({"policy": str(file), **reached, **exam}))
    return 0


@train.command("mean-field")
@click.option("--target", default=_CORNERS, show_default=True, help="Shares, row by row.")
@click.option("--method", type=click.Choice(["q", "sarsa"], case_sensitive=False), default="q")
@click.option("--episodes", type=click.IntRange(1, 10**8), default=200_000, show_default=True)
@click.option(
    "--agents",
    "swarms",
    type=click.IntRange(1, 10**9),
    multiple=True,
    default=(100, 10_000),
    help="The sizes of swarm to test it on.",
)
@seed_option
@out_options
@json_option
def mean_field(
    target: str,
    method: str,
    episodes: int,
    swarms: tuple[int, ...],
    seed: int,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> int:
    """Teach a leader to bring a swarm to a target distribution over a grid."""
    from shepherd_ros.learning.mean_field import MOST_CELLS, Board, blank_table, learn
    from shepherd_ros.learning.mean_field_report import report

    try:
        lines = (row.replace(",", " ").split() for row in target.split(";") if row.strip())
        shares = np.array(list(lines), float)
    except ValueError:
        raise InputError(f"--target: expected rows of equal length, such as '{_CORNERS}'") from None
    if not (2 <= shares.size <= MOST_CELLS and shares.min() >= 0 and 0 < shares.sum() < np.inf):
        raise InputError(f"--target: expected 2 to {MOST_CELLS} shares, none below 0 and not all 0")
    out = claim_folder(out or unused_name("mean-field"), overwrite)
    table, rng = blank_table(board := Board.of(shares)), np.random.default_rng(seed)
    lots = [min(2000, episodes - done) for done in range(0, episodes, 2000)]
    with click.progressbar(lots, label=f"{episodes:,} episodes", file=sys.stderr) as progress:
        for lot in progress:
            learn(board, table, lot, method == "sarsa", int(rng.integers(2**32)))
    rows = report(shares, table, swarms, out)
    for row in rows:
        click.echo(
            "{agents:>8,} agents, leader: {leader:<8}{misplaced:6.1%} misplaced".format(**row),
            err=as_json,
        )
    click.echo(f"The table and its plot are in {out}", err=True)
    if as_json:
        click.echo(json.dumps({"table": str(out / "leader.npz"), "rows": rows}))
    return 0
