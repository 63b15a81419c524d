import json
import sys
from pathlib import Path

import click

from shepherd_ros.analysis.folders import claim_folder, unused_name
from shepherd_ros.cli.options import json_option, out_options, require_extra
from shepherd_ros.core.errors import InputError


@click.group()
def train() -> None:
    """Train a model on your own data."""


@train.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--steps", type=click.IntRange(1, 10**7), default=1000, show_default=True)
@click.option(
    "--class", "classes", type=int, multiple=True, help="A label class that is the flock."
)
@click.option("--from", "start", default="aerial", metavar="MODEL", help="Or `scratch`.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0)
@out_options
@json_option
def detector(
    folder: Path,
    steps: int,
    classes: tuple[int, ...],
    start: str,
    seed: int,
    out: Path | None,
    overwrite: bool,
    as_json: bool,
) -> int:
    """Fine-tune the aerial detector on a FOLDER of images with YOLO-format labels."""
    require_extra("train", "torch", "onnx")
    from shepherd_ros.learning import detector as training
    from shepherd_ros.learning.examples import read_examples
    from shepherd_ros.perception.networks.aerial import AerialFinder
    from shepherd_ros.perception.networks.catalogue import load_finder, model_file

    fresh = start.lower() == "scratch"
    if not (fresh or isinstance(load_finder(start), AerialFinder)):
        raise InputError(f"--from {start}: only our own aerial network can be trained on")
    examples = read_examples(folder, classes)
    model = claim_folder(out or unused_name("detector"), overwrite) / "detector.onnx"
    animals = sum(len(example.boxes) for example in examples)
    empty = sum(not len(example.boxes) for example in examples)
    label = f"{animals} animals in {len(examples)} images, {empty} taken as empty ground"
    losses = training.train(examples, None if fresh else model_file(start), steps, seed, model)
    with click.progressbar(losses, steps, label, file=sys.stderr) as progress:
        last = list(progress)[-50:]
    click.echo(f"Use it with --detector {model}", err=True)
    if as_json:
        counts = {"images": len(examples), "animals": animals}
        click.echo(json.dumps({"model": str(model), **counts, "loss": sum(last) / len(last)}))
    return 0
