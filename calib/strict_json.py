"""Data that any JSON reader accepts."""

import math
from typing import Any

import numpy as np


def strict(value: Any) -> Any:
    """Plain lists, dicts and numbers, with None for NaN and infinity, which JSON lacks."""
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
