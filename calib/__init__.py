"""Benchmark probability calibrators against known truth."""

import importlib
from typing import Any

from calib import calibrators
from calib.calibrators import *  # noqa: F403
from calib.designs import Design, random_design
from calib.errors import InputError
from calib.measures import exact_error

# These bring in pandas and the runner, so they load on first use.
_LAZY = {"check": "calib.checking"} | dict.fromkeys(("diagnose", "advise", "fit", "apply"), "calib.practice")

__all__ = ["Design", "InputError", "exact_error", "random_design"]
__all__ += calibrators.__all__


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'calib' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)
