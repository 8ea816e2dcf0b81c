import numpy as np
import pytest

_SCORES = {
    "uniform": lambda rng: rng.random(1500),
    "few": lambda rng: rng.random(90),
    "tied": lambda rng: (0.05 + 0.1 * np.floor(10 * rng.random(1500))).round(2),
    "rare": lambda rng: rng.beta(0.8, 15, 1500),
}


@pytest.fixture(params=_SCORES)
def forecast(request):
    """Scores of several shapes, and outcomes for which they are somewhat too high."""
    rng = np.random.default_rng(0)
    scores = _SCORES[request.param](rng)
    return scores, (rng.random(len(scores)) < scores**1.2).astype(float)
