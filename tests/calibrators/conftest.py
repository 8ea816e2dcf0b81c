import numpy as np
import pytest

from calib import CALIBRATORS

# AutoCalibrator has a suite of its own.
CATALOGUE = [name for name in CALIBRATORS if name != "auto"]


@pytest.fixture(params=CATALOGUE)
def name(request):
    return request.param


@pytest.fixture
def draw():
    """draw(n, seed, decimals, curve) gives scores and outcomes."""

    def rows(n=600, seed=0, decimals=None, curve=lambda q: q**1.5):
        rng = np.random.default_rng(seed)
        q = 0.01 + 0.98 * rng.random(n)
        q = q if decimals is None else q.round(decimals)
        return q, (rng.random(n) < curve(q)).astype(int)

    return rows


@pytest.fixture
def tally():
    """tally({score: (events, rows)}) gives scores and outcomes."""

    def rows(counts):
        scores = np.repeat(list(counts), [n for _, n in counts.values()])
        return scores, np.concatenate([np.arange(n) < k for k, n in counts.values()]).astype(int)

    return rows
