"""A digest of an object's settings and of all the code that it can run."""

import dataclasses
import functools
import hashlib
import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from calib.designs import Design
from calib.loading import load, module_of
from calib.simulation.adapter import Foreign
from calib.simulation.sources import OWN_PACKAGES, Sources, names_a_file, users_module


class Fingerprint(NamedTuple):
    digest: str
    code: str  # of the source files alone, and so the same on any machine that has them
    foreign: bool  # it runs code from outside calib
    certain: bool  # nothing outside the digest is known to bear on its results


class Fingerprinter:
    """Reads each source file once, so make a new one for each run."""

    def __init__(self) -> None:
        self.sources = Sources()

    def __call__(self, value: Any) -> Fingerprint:
        self._modules: set[str] = set()
        self._certain = True
        text = self._describe(value)
        foreign = sorted(name for name in self._modules if name.partition(".")[0] not in OWN_PACKAGES)
        codes = [self.sources.of(name) for name in sorted(self._modules)]
        return Fingerprint(
            _digest(text, codes),
            _digest([code.digest for code in codes]),
            bool(foreign),
            self._certain and all(code.certain for code in codes),
        )

    def _describe(self, value: Any) -> Any:
        if isinstance(value, str):
            self._certain &= not names_a_file(value)
            self._modules.update(filter(None, [users_module(value)]))
            return value
        if value is None or isinstance(value, bool | int | float | bytes | range | np.generic):
            return value
        if isinstance(value, np.ndarray) and value.dtype != object:
            return value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, Design):
            return self._name(Design), self._describe(value.spec)
        if isinstance(value, Mapping):
            called = self._target(value.get("target")) if value.get("name") == "function" else None
            return called, [(self._describe(key), self._describe(item)) for key, item in value.items()]
        if isinstance(value, list | tuple):
            return [self._describe(item) for item in value]
        if isinstance(value, functools.partial):
            return self._describe((value.func, value.args, value.keywords))
        if inspect.isclass(value) or inspect.isfunction(value):
            return self._name(value)
        if dataclasses.is_dataclass(value):
            fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
            if type(value).__module__.partition(".")[0] not in OWN_PACKAGES:
                fields |= getattr(value, "__dict__", {})  # a subclass may keep settings outside its fields
            called = self._target(value.target) if isinstance(value, Foreign) else None
            return self._name(type(value)), called, self._describe(fields)
        self._certain = False  # its state cannot be read
        return self._name(type(value))

    def _target(self, target: Any) -> Any:
        if not isinstance(target, str):
            return None
        loaded = load(target)
        self._modules.add(module_of(target))
        return self._describe(loaded)

    def _name(self, code: Any) -> str:
        self._modules.add(code.__module__)
        if "<" in code.__qualname__:  # a lambda or a closure, which may have captured anything
            self._certain = False
        return f"{code.__module__}.{code.__qualname__}"


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
