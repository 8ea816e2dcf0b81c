"""What a column of scores is measured in, and which of its values can be on that scale."""

import numpy as np
import pyarrow as pa

from calib.errors import require
from calib.numerics import Array
from calib.numerics.extremes import greatest, least
from calib.practice.unusable import Unusable

SCALES = ("auto", "probability", "percent", "logit", "margin")


def settle(scores: Array, column: str, option: str = "--scale") -> str:
    """Margins if most distinct scores lie outside [0, 1]; otherwise probabilities, and the rest are codes.

    >>> settle(np.array([-2.0, 0.5, 3e3]), "s"), settle(np.array([-1, -1, -1, 0.2, 0.5]), "s")
    ('margin', 'probability')
    """
    some = scores[:: 1 + len(scores) // 100_000]
    if 0 <= least(some) <= greatest(some) <= 1:
        return "probability"
    distinct = np.unique(some)
    distinct = distinct[np.isfinite(distinct)]
    outside = (distinct < 0) | (distinct > 1)
    if outside.sum() < 2 or outside.mean() <= 0.5:
        return "probability"
    require(
        distinct[-1] > 100 or distinct[1] < 0 or distinct[0] == -distinct[-1],
        f"{column!r} runs from {distinct[0]:g} to {distinct[-1]:g}, so it could hold percentages; "
        f"say with {option} whether it is percent, logit or margin",
    )
    return "margin"


def usable_scores(
    scores: Array, scale: str, column: str, rows: Array, cells: pa.Array, unusable: Unusable, empty: Array
) -> Array:
    """Which scores are finite and on the scale. The others are noted, except in empty rows."""
    finite: Array = np.isfinite(scores)
    unusable.note(column, "missing or not surely a number", ~finite & ~empty, rows, cells)
    if scale not in ("probability", "percent"):
        return finite
    outside = finite & ((scores < 0) | (scores > 1))
    unusable.note(column, "outside 0 to 100" if scale == "percent" else "outside 0 to 1", outside, rows, cells)
    usable: Array = finite & ~outside
    return usable
