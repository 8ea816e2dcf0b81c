"""Whether a map is a probability, and keeps the order that its method promises."""

from calib.calibrators.base import Order
from calib.measures.integration import Resolved
from calib.numerics.extremes import greatest, least


def in_range(fit: Resolved) -> bool:
    """Finite and in [0, 1] at every node."""
    return least(fit.values) >= 0 and greatest(fit.values) <= 1


def ordered(fit: Resolved, order: Order) -> bool:
    """Never decreasing beyond rounding and, for "strict", rising wherever float64 can show it."""
    if order == "none":
        return True
    values, scores = fit.values, fit.rule.scores
    rises = values[1:] - values[:-1]
    smallest = least(rises)
    if smallest < -1e-12:
        return False
    if smallest > 0 or order == "increasing":
        return True
    visible = (scores[1:] - scores[:-1] > 1e-6) & (values[1:] > 1e-300) & (values[:-1] < 1 - 1e-6)
    return bool((rises[visible] > 0).all())
