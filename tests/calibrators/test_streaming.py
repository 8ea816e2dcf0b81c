"""The streaming calibrators against plain loops, and their state."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit

from calib import (
    InputError,
    NearlyIsotonicCalibrator,
    OnlinePlattScaling,
    PlattScaling,
    StreamingIsotonicCalibrator,
)

GRID = np.linspace(0, 1, 201)
CENTRES = (np.arange(50) + 0.5) / 50
streaming = pytest.mark.parametrize("kind", [StreamingIsotonicCalibrator, NearlyIsotonicCalibrator, OnlinePlattScaling])


def looped_rates(q, y, batch):
    rates, reached = list(CENTRES), set()
    for start in range(0, len(q), batch):
        seen = {}
        for score, outcome in zip(q[start : start + batch], y[start : start + batch], strict=True):
            seen.setdefault(min(int(score * 50), 49), []).append(outcome)
        for bucket, outcomes in seen.items():
            rate = sum(outcomes) / len(outcomes)
            rates[bucket] = 0.7 * rates[bucket] + 0.3 * rate if bucket in reached else rate
            reached.add(bucket)
    return rates


def looped_descent(rates):
    t = list(rates)
    for _ in range(100):
        slope = [2 * (value - rate) for value, rate in zip(t, rates, strict=True)]
        for b in range(49):
            if t[b] > t[b + 1]:
                slope[b] += 1
                slope[b + 1] -= 1
        t = [min(max(value - 0.01 * g, 0), 1) for value, g in zip(t, slope, strict=True)]
    return t


@pytest.mark.parametrize(("n", "batch"), [(4000, 500), (1234, 500), (30, 500), (3000, 7)])
def test_bucket_calibrators_equal_a_plain_loop(draw, n, batch):
    from sklearn.isotonic import isotonic_regression

    q, y = draw(n)
    q[:2] = 0, 1
    rates = looped_rates(q, y, batch)
    isotonic = StreamingIsotonicCalibrator(batch_size=batch).fit(q, y)
    assert_allclose(isotonic.predict(GRID), np.interp(GRID, CENTRES, isotonic_regression(rates)), atol=1e-12)
    # The descent branches on ties, so the loop starts from the very same rates.
    nearly = NearlyIsotonicCalibrator(batch_size=batch).fit(q, y)
    assert_allclose(nearly.state_.rates, rates, atol=1e-12)
    assert_allclose(nearly.predict(GRID), np.interp(GRID, CENTRES, looped_descent(nearly.state_.rates)), atol=1e-9)


@streaming
def test_fit_equals_partial_fits_with_a_pickle_between_each(kind, draw):
    q, y = draw(2300)
    w, stream = 0.5 + np.random.default_rng(1).random(len(q)), kind()
    for start in range(0, len(q), 500):
        rows = slice(start, start + 500)
        stream = pickle.loads(pickle.dumps(stream.partial_fit(q[rows], y[rows], w[rows])))
    assert_allclose(stream.predict(GRID), kind().fit(q, y, w).predict(GRID), atol=1e-10)


@streaming
def test_the_state_does_not_grow(kind, draw):
    stream = kind().partial_fit(*draw(10))
    size = len(pickle.dumps(stream))
    for seed in range(20):
        stream.partial_fit(*draw(3000, seed))
    assert len(pickle.dumps(stream)) == size


@streaming
def test_batches_of_one_outcome_are_learnt_from(kind):
    stream = kind()
    for _ in range(30):
        stream.partial_fit([0.51], [0])
    assert 0 <= stream.predict([0.51])[0] < 0.4


@streaming
def test_a_refused_batch_leaves_the_state(kind, draw):
    stream = kind().partial_fit(*draw())
    expected = stream.predict(GRID)
    for scores, outcomes in [([0.5, 7], [0, 1]), ([np.nan], [1]), ([], []), ([0.5], [2])]:
        with pytest.raises(InputError):
            stream.partial_fit(scores, outcomes)
    assert_array_equal(stream.predict(GRID), expected)


def test_changing_the_buckets_in_mid_stream_is_refused(draw):
    with pytest.raises(InputError, match="buckets"):
        StreamingIsotonicCalibrator().partial_fit(*draw()).set_params(buckets=9).partial_fit(*draw())


@pytest.mark.parametrize("batch", [1, 20, 500])
def test_online_platt_that_never_forgets_is_close_to_platt(draw, batch):
    q, y = draw(3000)
    online = OnlinePlattScaling(half_life=np.inf, batch_size=batch).fit(q, y)
    # Half the standard error of Platt's own predictions, which is about 0.01.
    assert_allclose(online.predict(q), PlattScaling().fit(q, y).predict(q), atol=0.005)


@pytest.mark.parametrize("batch", [50, 500])
def test_online_platt_is_close_to_platt_with_exponential_weights(batch):
    rng = np.random.default_rng(0)
    q = 0.05 + 0.9 * rng.random(10_000)
    y = rng.random(10_000) < expit(logit(q) + 0.6 * (np.arange(10_000) >= 8000))
    weights = 0.5 ** (np.arange(10_000)[::-1] // batch * batch / 2000)
    online = OnlinePlattScaling(half_life=2000, batch_size=batch).fit(q, y).predict(q)
    assert_allclose(online, PlattScaling().fit(q, y, weights).predict(q), atol=0.005)
    assert np.abs(online - PlattScaling().fit(q, y).predict(q)).max() > 0.03


def test_online_platt_recovers_from_a_long_run_of_one_outcome(draw):
    stream = OnlinePlattScaling()
    for seed in range(60):
        stream.partial_fit(draw(500, seed)[0], np.zeros(500))
    for seed in range(30):
        stream.partial_fit(*draw(500, seed, curve=lambda q: q))
    assert_allclose(stream.predict(GRID), GRID, atol=0.03)
