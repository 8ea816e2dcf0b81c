"""A chart of several means over replicates."""

from collections.abc import Mapping

import numpy as np

from calib.numerics import Array
from calib.report.errors import Z95
from calib.report.parts import AxisScale, Dots
from calib.simulation import Estimate


def mean_dots(title: str, label: str, columns: Mapping[str, Array], guide: float, scale: AxisScale = "linear") -> Dots:
    """One dot for each named column of replicates, with its 95% Monte Carlo interval."""
    mean, mcse = np.array([Estimate.of(values) for values in columns.values()]).T
    return Dots(title, label, list(columns), mean, mean - Z95 * mcse, mean + Z95 * mcse, scale, guide)
