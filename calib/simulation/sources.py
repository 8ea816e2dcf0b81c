"""Digests of a module's source together with everything that it imports."""

import ast
import hashlib
import importlib.machinery
import importlib.util
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy

OWN_PACKAGES = ("calib", "studies")

# Calls through which code can depend on something that its source does not show.
_REACHES_OUT = re.compile(
    r"exec|eval|__import__|import_module|resolve_name|run_path|spec_from_\w+|C?DLL|system|[Pp]open|check_output"
    r"|get_(class|method|object)|instantiate|entry_points|i?r?glob|listdir|iterdir|scan_\w+"
    r"|load(txt|mat|_\w+)?|read(lines?|_\w+)?|genfromtxt|from_?file|File|memmap|from_pretrained|urlopen|connect"
)
_OUTSIDE_MODULES = frozenset({"subprocess", "socket", "requests", "httpx", "ctypes"})


class Code(NamedTuple):
    digest: str
    certain: bool
    variables: tuple[tuple[str, str], ...] = ()  # of the environment, where the source names them


def environment() -> str:
    """The interpreter, and every installed distribution with its version and the time when it was installed."""
    records = {path for entry in sys.path if entry for path in Path(entry).glob("*.dist-info/RECORD")}
    return repr((sys.version, sorted((path.parent.name, path.stat().st_mtime_ns) for path in records)))


class Sources:
    """calib and installed packages count whole. A user's own modules are followed import by import."""

    def __init__(self) -> None:
        self._codes: dict[str, Code] = {}

    def of(self, module: str) -> Code:
        package = module.partition(".")[0]
        path = _path(module)
        whole = package in OWN_PACKAGES or (path is not None and _installed(path))
        key = package if whole else module
        if key not in self._codes:
            self._codes[key] = self._package(package) if whole else self._follow(module)
        return self._codes[key]

    def _package(self, package: str) -> Code:
        path = _path(package)
        if path is None:
            return Code(package, certain=False)
        files = sorted(path.parent.rglob("*")) if path.stem == "__init__" else [path]
        digest = hashlib.sha256(f"{np.__version__} {scipy.__version__}".encode())
        for file in files:
            if file.suffix in (".py", ".json", ".npz", ".npy") and "tests" not in file.parts[len(path.parts) - 1 :]:
                digest.update(file.name.encode() + file.read_bytes())
        return Code(digest.hexdigest(), certain=True)

    def _follow(self, module: str) -> Code:
        if module == "__main__":  # a script or a notebook, whose objects travel by value
            return Code(module, certain=False)
        parts: dict[str, object] = {}
        variables: set[tuple[str, str]] = set()
        certain = _path(module) is not None or module in sys.stdlib_module_names
        waiting, unfound, moves_path = [module], False, False
        while waiting:
            name = waiting.pop()
            package = name.partition(".")[0]
            certain &= package not in _OUTSIDE_MODULES
            if name in parts or package in sys.stdlib_module_names:
                continue
            if (path := _path(name)) is None:
                unfound |= package not in sys.modules and importlib.util.find_spec(package) is None
                continue
            if package in OWN_PACKAGES or _installed(path):  # `environment` covers what those import in turn
                parts[package] = self.of(name).digest
                continue
            parts[name] = source = path.read_bytes()
            waiting.append(name.rpartition(".")[0] or name)
            if path.suffix == ".py":
                tree = ast.parse(source)
                waiting.extend(_imports(tree, name if path.stem == "__init__" else name.rpartition(".")[0]))
                certain &= not _reaches_out(tree)
                variables.update(_variables(tree))
                moves_path |= b"sys.path" in source or b"addsitedir" in source
        certain &= not (unfound and moves_path)  # it may find that module once it runs
        return Code(hashlib.sha256(repr(sorted(parts.items())).encode()).hexdigest(), certain, tuple(sorted(variables)))


def names_a_file(text: object) -> bool:
    """Whether it is the path of a file, whose content the source does not show."""
    return isinstance(text, str) and not text.endswith(".py") and os.path.isfile(text)  # noqa: PTH113 (any length)


def users_module(text: str) -> str | None:
    """The module of the user's in which a setting such as `pkg.mod.name` or `mod:name` would be looked up."""
    parts = re.split("[.:]", text)
    known = parts[0] in sys.stdlib_module_names or parts[0] in OWN_PACKAGES
    if len(parts) > 1 and all(map(str.isidentifier, parts)) and not known:
        for name in (".".join(parts[:length]) for length in range(len(parts), 0, -1)):
            if path := _path(name):
                return None if _installed(path) else name
    return None


def _installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _path(module: str) -> Path | None:
    """The file of a module, found without importing it."""
    if file := getattr(sys.modules.get(module), "__file__", None):
        return Path(file)
    first, *rest = module.split(".")
    try:
        spec = importlib.util.find_spec(first)
    except ValueError:  # loaded, but from no file
        return None
    for part in rest:
        folders = list(spec.submodule_search_locations or []) if spec else []
        spec = importlib.machinery.PathFinder.find_spec(part, folders)
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    """Every module that an import statement may name, at any depth."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield base
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _reaches_out(node: ast.AST) -> bool:
    """Whether this code, or any within it, can depend on something that it does not show."""
    if isinstance(node, ast.Call):
        name = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
        if name == "open":  # a log that is only written bears on nothing, though it is a file that the code names
            arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
            return not any(getattr(argument, "value", None) in ("w", "a", "x", "wb", "ab") for argument in arguments)
        if _REACHES_OUT.fullmatch(name):
            return True
    named = getattr(node, "id", "") == "__file__" or (isinstance(node, ast.Constant) and names_a_file(node.value))
    return named or any(map(_reaches_out, ast.iter_child_nodes(node)))


def _variables(tree: ast.AST) -> list[tuple[str, str]]:
    """The environment variables that the source names, with their values."""
    texts = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    return [(name, value) for name, value in os.environ.items() if name in texts]
