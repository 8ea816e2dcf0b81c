"""The exact nearly isotonic fit, by policy iteration on its dual."""

import numpy as np

from calib.numerics.links import Array, Indices
from calib.numerics.pooling import Blocks, isotonic_blocks


def nearly_isotonic_blocks(rates: Array, weights: Array, penalty: float, isotonic: Blocks) -> Blocks:
    """Minimise sum w (r - t)^2 / 2 + penalty * sum max(0, t[i] - t[i + 1]), from the isotonic fit to r.

    At the optimum the running sum of w (r - t) stays in [0, penalty]: it is 0 where t rises and `penalty`
    where t drops. So wherever it passes `penalty` inside a block, its peak is a drop. That moves `penalty`
    events from the point before the drop to the point after, and each side is an isotonic problem again.
    Boundaries once found are final, so each round solves only the blocks that were split.
    """
    if penalty == 0:
        return Blocks(np.arange(len(rates) + 1), rates, weights)
    events = rates * weights
    points = np.arange(len(rates))  # those in blocks that may yet split
    edges, found = isotonic.edges, [isotonic.edges]
    while True:
        e, w, starts, sizes = events[points], weights[points], edges[:-1], np.diff(edges)
        running = _running_residuals(e, w, starts, sizes)
        running[edges[1:] - 1] = 0.0  # a block's end is a boundary already
        peaks = np.maximum.reduceat(running, starts)
        split = peaks > penalty * (1 + 1e-12)
        if not split.any():
            break
        # Taking tied peaks together keeps outcomes that repeat in a pattern from needing a round each.
        heights = np.where(split, peaks - 1e-9 * (peaks - penalty), np.inf)
        before = points[running >= heights.repeat(sizes)]
        events[before] -= penalty
        events[before + 1] += penalty
        segments = np.sort(np.concatenate([points[starts[split]], before + 1]))
        points = points[split.repeat(sizes)]
        # Fits lie in [0, 1], so lifting each segment by 2 lets one solve serve them all.
        lifts = 2.0 * segments.searchsorted(points, "right")
        edges = isotonic_blocks(events[points] / weights[points] + lifts, weights[points]).edges
        found.append(points[edges[:-1]])
    if len(found) == 1:
        return isotonic
    edges = np.unique(np.concatenate(found))
    totals = np.add.reduceat(weights, edges[:-1])
    return Blocks(edges, (np.add.reduceat(events, edges[:-1]) / totals).clip(0, 1), totals)


def _running_residuals(events: Array, weights: Array, starts: Indices, sizes: Indices) -> Array:
    levels = np.add.reduceat(events, starts) / np.add.reduceat(weights, starts)
    running: Array = (events - weights * levels.repeat(sizes)).cumsum()
    return running
