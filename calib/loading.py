"""Find the object that a text such as `pkg.mod:Name`, `pkg.mod.Name` or `file.py:Name` names."""

import contextlib
import importlib
import importlib.util
import operator
import pkgutil
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from calib.errors import InputError, require


def load(target: str) -> Any:
    """Import the target. Modules in the working directory are found, as with `python -m`."""
    source, _, name = target.rpartition(":")
    require(not target.endswith(".py"), f"name something in that file, as in {target}:Name")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        with contextlib.redirect_stdout(sys.stderr):  # what an import prints must not end up in a table or JSON
            if source.endswith(".py"):
                return operator.attrgetter(name)(_load_file(Path(source).resolve()))
            return pkgutil.resolve_name(target)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {target}: {type(error).__name__}: {error}") from error


def module_of(target: str) -> str:
    """The name of the module in which a loadable target is looked up."""
    source = target.rpartition(":")[0]
    if source.endswith(".py"):
        return _load_file(Path(source).resolve()).__name__
    while (source or target) not in sys.modules:
        target = target.rpartition(".")[0]
    return source or target


def source_file(target: object) -> str | None:
    """The file of a target that is given as text, if it has one."""
    if not (isinstance(target, str) and any(mark in target for mark in ".:")):
        return None
    load(target)
    return getattr(sys.modules[module_of(target)], "__file__", None)


def _load_file(path: Path) -> ModuleType:
    """Import a file with its folder on the path, so that its own imports and pickling work."""
    require(path.is_file(), f"no such file: {path}")
    parts = [path.stem]
    root = path.parent
    while (root / "__init__.py").exists():
        parts.insert(0, root.name)
        root = root.parent
    if str(root) not in sys.path:
        sys.path.append(str(root))
    name = ".".join(parts)
    if len(parts) > 1:
        return importlib.import_module(name)
    # A file may share its name with an installed module, which it must not replace.
    while (module := sys.modules.get(name)) is not None or _is_another_file(name, path):
        if module is not None and getattr(module, "__file__", None) == str(path):
            return module
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _is_another_file(name: str, path: Path) -> bool:
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    return spec is not None and spec.origin != str(path)
