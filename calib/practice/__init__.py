"""Bring your own scores: diagnose, advise, fit and apply."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from calib.practice.advising import Advice, advise
    from calib.practice.applying import apply
    from calib.practice.diagnosing import Diagnosis, diagnose
    from calib.practice.fitted import FittedMap
    from calib.practice.fitting import fit

__all__ = ["Advice", "Diagnosis", "FittedMap", "advise", "apply", "diagnose", "fit"]

# Loaded on first use, so that `calib apply` does not wait for the runner or the report.
_MODULES = {
    "Advice": "advising",
    "advise": "advising",
    "apply": "applying",
    "Diagnosis": "diagnosing",
    "diagnose": "diagnosing",
    "FittedMap": "fitted",
    "fit": "fitting",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'calib.practice' has no attribute {name!r}")
    return getattr(importlib.import_module(f"calib.practice.{_MODULES[name]}"), name)
