import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special

from calib.numerics import expit, logit, softplus
from calib.numerics.chunks import CHUNK, in_chunks
from calib.numerics.cuts import equal_count_cuts, running_total
from calib.numerics.logistic import Prior, fit_centred, fit_logistic, fit_shift
from calib.numerics.pooling import pool
from calib.numerics.search import Locator

FLOATS = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([-0.0, 0.0, 5e-324, -5e-324, 1.0])


def test_links_equal_scipy():
    z, q = np.linspace(-700, 700, 1401), np.append(np.logspace(-16, -1, 50), 1 - np.logspace(-15, -1, 50))
    assert_allclose(expit(z), special.expit(z), rtol=1e-14)
    assert_allclose(softplus(z), -special.log_expit(-z), rtol=1e-14)
    assert_allclose(logit(q), special.logit(q), rtol=1e-14)
    assert_allclose(expit(np.array([-np.inf, np.inf])), [0, 1], atol=1e-300)
    assert_allclose(logit(np.array([0.0, 1.0])), np.array([-54, 54]) * np.log(2))


@pytest.mark.parametrize("n", [0, CHUNK, 2 * CHUNK + 1])
def test_chunks_equal_the_whole(n):
    assert_array_equal(in_chunks(np.sqrt, np.arange(n) / 3), np.sqrt(np.arange(n) / 3))


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.sets(FLOATS, min_size=4, max_size=12), st.lists(FLOATS, max_size=5))
def test_locator_equals_bisection_for_any_knots(knots, others):
    knots = np.array(sorted(knots))
    x = np.resize(np.concatenate([knots, np.nextafter(knots, 0), knots[1:] / 2 + knots[:-1] / 2, others]), 9000)
    for points in (x, np.sort(x), np.sort(x)[:4500].repeat(2)):
        assert_array_equal(Locator(knots)(points), knots.searchsorted(points, "right"))


@pytest.mark.parametrize("shape", [(1, 1), (0.02, 3), (3, 0.05), (1e6, 1e6)])
@pytest.mark.parametrize("count", [5, 3000])
def test_locator_equals_bisection_where_knots_crowd(shape, count):
    x = np.random.default_rng(0).beta(*shape, 12_000)
    knots = np.unique(x[:count])
    assert_array_equal(Locator(knots)(x), knots.searchsorted(x, "right"))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(FLOATS, st.booleans(), st.integers(1, 5)), min_size=1, max_size=20), st.booleans())
def test_pooling_equals_a_dictionary_of_totals(rows, weighted):
    q, y, w = (np.array(column, dtype=float) for column in zip(*rows, strict=True))
    totals = {}
    for score, outcome, weight in zip(q, y, w if weighted else w**0, strict=True):
        totals[score] = totals.get(score, 0) + np.array([outcome * weight, weight])
    events, weights = np.array([totals[score] for score in sorted(totals)]).T
    assert_array_equal(pool(q, y, w if weighted else None), [sorted(totals), events / weights, weights])


def test_equal_count_runs_equal_pandas_quantile_bins_and_ignore_the_unit_of_weight():
    expected = np.append(0, np.bincount(pd.qcut(np.arange(120), 8, labels=False)).cumsum())
    assert_array_equal(equal_count_cuts(running_total(np.ones(120)), 8), expected)
    assert_array_equal(*(equal_count_cuts(running_total(np.full(35, unit)), 10) for unit in (0.1, 1.0)))


def test_a_fit_with_a_prior_equals_scipys_minimum_and_curvature():
    rng = np.random.default_rng(0)
    columns, rates, w = rng.normal(size=(6, 200)), rng.random(200), rng.random(200)
    prior = Prior(np.diag(np.arange(6.0)), rng.normal(size=6))

    def gradient(b):
        return columns @ (w * (special.expit(b @ columns) - rates)) + prior.precision @ (b - prior.mean)

    fit = fit_logistic(columns, rates, w, prior=prior, start=np.full(6, 9.0))
    assert_allclose(fit.coefficients, optimize.root(gradient, np.zeros(6)).x, atol=1e-8)
    assert_allclose(fit.information, optimize.approx_fprime(fit.coefficients, gradient), atol=1e-3)


@pytest.mark.parametrize("rates", [(1e-4, 0.5, 0.9), (0.001, 0.002, 0.99), (0.999, 0.5, 0.999)])
def test_a_saturated_model_returns_the_rates_however_uneven_the_groups(rates):
    columns = np.vander([0.0, 1.0, 30.0], increasing=True).T
    coefficients = fit_centred(columns.copy(), np.array(rates), np.array([1e5, 10.0, 100.0]))
    assert_allclose(special.expit(coefficients @ columns), rates, atol=1e-5)


def test_many_rows_whose_thinned_copy_is_separable_reach_the_optimum():
    z = np.linspace(-1, 1, 70_000)
    y = (z > 0) ^ ((np.arange(len(z)) % 17 == 1) & (np.abs(z) < 0.5))
    slope = fit_logistic(z[None], y.astype(float)).coefficients[0]
    assert slope == pytest.approx(optimize.brentq(lambda b: z @ (y - special.expit(b * z)), 0, 100))


@pytest.mark.parametrize("z", [-700.0, 0.3, 37.0])
def test_the_shift_of_constant_logits_has_a_closed_form(z):
    assert fit_shift(np.full(5, z), 0.2) == pytest.approx(np.log(0.25) - z, abs=1e-9)
