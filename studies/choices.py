"""Refuse a choice of designs or calibrators that Hydra would silently merge, shadow or drop."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from calib.errors import require


def require_each_kept(overrides: Sequence[str], folders: Sequence[Path]) -> None:
    """`folders` are searched in order, as Hydra does."""
    for word in overrides:
        if chosen := re.fullmatch(r"\+*(distortion|calibrator)=(.*)", word):
            group, homes = chosen[1], dict[str, str]()
            names = re.findall(r"[\w./-]+", chosen[2])
            for key, name in _entries([folder / group for folder in folders], names):
                first = homes.setdefault(key, name)
                require(first == name, f"{first}.yaml and {name}.yaml both declare the {group} {key!r}; rename one key")


def _entries(folders: Sequence[Path], names: Sequence[object]) -> Iterator[tuple[str, str]]:
    """Each key that these files declare, with the name of its file."""
    for name in (str(name).removesuffix(".yaml") for name in names):
        files = [file for folder in folders if (file := folder / f"{name}.yaml").is_file()]
        if not files:  # `_self_`, or a config that is no file
            continue
        content, *others = (yaml.safe_load(file.read_bytes()) for file in files)
        require(all(other == content for other in others), f"{files[-1]} has the name of a built-in; rename it")
        require(content is not None, f"{files[0]} is empty")
        listed = content.pop("defaults", [])
        if not content:  # one that also declares something builds on what it lists
            yield from _entries(folders, listed)
        yield from ((key, name) for key in content)
