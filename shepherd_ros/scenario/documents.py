"""Finds, reads and writes the YAML files: scenarios, robot profiles and breeds."""

from pathlib import Path
from typing import Any, TypeVar

import yaml

from shepherd_ros.core import schema
from shepherd_ros.core.errors import InputError, choose
from shepherd_ros.core.files import CONFIG, blaming, is_path, read_limited, write_whole

T = TypeVar("T")

MAX_YAML_BYTES = 1_000_000
YAML_SUFFIXES = (".yaml", ".yml")


def shipped(kind: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((CONFIG / kind).glob("*.yaml"))}


def locate(reference: str, kind: str, folder: Path = Path()) -> Path:
    """The file that a path, or the name of a shipped scenario, robot or breed, stands for."""
    if is_path(reference):
        return folder / Path(reference).expanduser()
    files = shipped(kind)
    return files[choose(reference, files, kind.removesuffix("s"))]


class _StrictLoader(yaml.SafeLoader):
    """Refuses repeated keys, which PyYAML would drop in silence, and evens out keys' spelling."""

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                key.value = schema.canonical_key(key.value)
                if key.value in seen:
                    raise InputError(f"line {key.start_mark.line + 1}: {key.value} is given twice")
                seen.add(key.value)
        super().flatten_mapping(node)
        # Merges of merges would otherwise double the list at every level.
        node.value = list({str(key.value): (key, value) for key, value in node.value}.values())

    def construct_yaml_int(self, node: yaml.ScalarNode) -> Any:
        # YAML 1.1 reads 030 as 24 and 1:30 as 90. The schema reads the text as a person would.
        return int(node.value) if node.value.isdecimal() else node.value


_StrictLoader.add_constructor("tag:yaml.org,2002:int", _StrictLoader.construct_yaml_int)


def parse_yaml(content: bytes | str) -> Any:
    try:
        return yaml.load(content, _StrictLoader)
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{line}not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}") from None


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_limited(path, MAX_YAML_BYTES))


def load(kind: type[T], path: Path) -> T:
    with blaming(path):
        return schema.build(kind, read_yaml(path))


class _PlainDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def as_yaml(value: Any) -> str:
    document = schema.dump(value)
    style: dict[str, Any] = {"sort_keys": False, "default_flow_style": None, "allow_unicode": True}
    return str(yaml.dump(document, Dumper=_PlainDumper, **style))


def save(value: Any, path: Path) -> None:
    write_whole(path, as_yaml(value))
