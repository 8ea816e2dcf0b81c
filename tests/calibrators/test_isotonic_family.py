"""The isotonic and binning calibrators against scikit-learn, brute force and optimality conditions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import lsq_linear

from calib import (
    CenteredIsotonicCalibrator,
    ConvergedNearlyIsotonicCalibrator,
    Design,
    HistogramBinning,
    InputError,
    IsotonicCalibrator,
    PlattScaling,
    ScalingBinning,
    VennAbersCalibrator,
    exact_error,
)

GRID = np.linspace(0, 1, 201)
pytestmark = pytest.mark.filterwarnings("ignore::calib.errors.FlippedScoresWarning")


def scikit_isotonic(q, y, w=None):
    from sklearn.isotonic import IsotonicRegression

    return IsotonicRegression(out_of_bounds="clip").fit(q, y, w)


@pytest.mark.parametrize("decimals", [None, 1])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shift", [0, -0.4])
def test_isotonic_equals_scikit_learn(draw, decimals, weighted, shift):
    q, y = draw(decimals=decimals)
    w = np.random.default_rng(1).random(len(q)) if weighted else None
    expected = scikit_isotonic(q + shift, y, w).predict(GRID)
    assert_allclose(IsotonicCalibrator().fit(q + shift, y, w).predict(GRID), expected, atol=1e-12)


def test_centered_isotonic_joins_the_centroids_of_scikit_learns_blocks(draw):
    q, y = draw()
    levels = scikit_isotonic(q, y).predict(q).round(12)
    centroids = [q[levels == level].mean() for level in np.unique(levels)]
    expected = np.interp(GRID, centroids, np.unique(levels))
    assert_allclose(CenteredIsotonicCalibrator().fit(q, y).predict(GRID), expected, atol=1e-11)


@pytest.mark.parametrize("penalty", [0.01, 0.4, 0.5, 1, 2.5, 100])
@pytest.mark.parametrize("decimals", [None, 2])
@pytest.mark.parametrize("curve", [lambda q: q, lambda q: 0.5 + 0.45 * np.cos(9 * q)])
def test_converged_nearly_isotonic_equals_bounded_least_squares_on_the_dual(draw, penalty, decimals, curve):
    q, y = draw(70, decimals=decimals, curve=curve)
    scores, group, w = np.unique(q, return_inverse=True, return_counts=True)
    rates, drops = np.bincount(group, y) / w, -np.diff(np.eye(len(w)), axis=0).T
    dual = lsq_linear(drops / np.sqrt(w)[:, None], rates * np.sqrt(w), (0, penalty), "bvls", tol=1e-14)
    found = ConvergedNearlyIsotonicCalibrator(penalty=penalty).fit(q, y).predict(scores)
    assert_allclose(found, rates - drops @ dual.x / w, atol=1e-9)


@pytest.mark.parametrize("penalty", [0, 0.7, 5, 80])
def test_converged_nearly_isotonic_meets_the_optimality_conditions_on_many_rows(draw, penalty):
    q, y = draw(30_000, curve=lambda q: 0.5 + 0.3 * np.cos(9 * q))
    order, w = q.argsort(), 0.1 + np.random.default_rng(1).random(len(q))
    t = ConvergedNearlyIsotonicCalibrator(penalty=penalty).fit(q, y, w).predict(q[order])
    running, change = np.cumsum(w[order] * (y[order] - t)), np.append(np.diff(t), 1)
    assert -1e-7 < running.min() <= running.max() < penalty + 1e-7
    assert_allclose(running[change > 1e-12], 0, atol=1e-7)
    assert_allclose(running[change < -1e-12], penalty, atol=1e-7)


def test_converged_nearly_isotonic_follows_a_real_dip_by_default():
    design = Design(scores={"name": "uniform"}, curve={"name": "wave", "strength": 0.95})
    sample = design.draw(40_000)
    nearly = exact_error(design, ConvergedNearlyIsotonicCalibrator().fit_map(sample))
    assert nearly < exact_error(design, IsotonicCalibrator().fit_map(sample)) / 2


@pytest.mark.parametrize(("seed", "decimals", "power"), [(0, None, 1), (1, 1, 1), (2, None, 6), (3, 2, 0.1)])
@pytest.mark.parametrize("weighted", [False, True])
def test_venn_abers_equals_two_refits_for_each_score(draw, seed, decimals, power, weighted):
    from scipy.optimize import isotonic_regression

    q, y = draw(50, seed, decimals, lambda q: q**power)
    w = 1 + weighted * (np.arange(50) % 3)

    def refit(point, label):
        _, group = np.unique([*q, point], return_inverse=True)
        totals = np.bincount(group, [*w, 1])
        return isotonic_regression(np.bincount(group, [*(w * y), label]) / totals, weights=totals).x[group[-1]]

    points = np.concatenate([q, np.minimum(q + 1e-9, 1), [0, 1]])
    p0, p1 = np.array([[refit(point, label) for point in points] for label in (0, 1)])
    fitted = VennAbersCalibrator().fit(q, y, w)
    assert_allclose(fitted.predict_interval(points), np.column_stack([p0, p1]), atol=1e-12)
    assert_allclose(fitted.predict(points), p1 / (1 - p0 + p1), atol=1e-12)


def test_histogram_gives_the_published_van_fleet_figures():
    rng = np.random.default_rng(0)
    risk = 0.02 + 0.58 * rng.random(8000)
    q, y = risk**0.6, rng.random(8000) < risk
    fitted = HistogramBinning(edges=[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]).fit(q[::2], y[::2])
    assert (round(q.sum()), y.sum()) == (3781, 2447)
    held_out = HistogramBinning(**fitted.get_params()).fit(q[1::2], y[1::2])
    assert held_out.predict([0.25, 0.55, 0.72]).round(2).tolist() == [0.10, 0.39, 0.59]
    assert round(-fitted.score(q[1::2], y[1::2]), 4) == 0.1836


def test_equal_count_bins_equal_a_split_of_the_sorted_rows(draw):
    q, y = draw(1000)
    order = q.argsort()
    for method, values in [(HistogramBinning(), y), (ScalingBinning(), PlattScaling().fit(q, y).predict(q))]:
        assert_allclose(method.fit(q, y).predict(q[order]), values[order].reshape(10, -1).mean(1).repeat(100))


def test_equal_width_bins_hold_their_lower_edge_and_interpolate_empty_ones():
    fitted = HistogramBinning(bins=10, strategy="width").fit([0, 0.04, 0.3, 0.3, 0.92, 1], [0, 0, 1, 0, 1, 1])
    assert_allclose(fitted.predict([0.09, 0.1, 0.29, 0.3, 0.6, 1]), [0, 1 / 6, 2 / 6, 0.5, 0.75, 1])


def test_more_bins_than_scores_gives_each_its_own(tally):
    counts = {0.2: (1, 4), 0.5: (30, 60), 0.8: (3, 4)}
    assert HistogramBinning(bins=500).fit(*tally(counts)).predict(list(counts)).tolist() == [0.25, 0.5, 0.75]


@pytest.mark.parametrize("settings", [{"edges": [0.5, 0.5]}, {"edges": [0.5], "bins": 2}])
def test_unusable_edges_are_refused(settings):
    with pytest.raises(InputError, match="edges"):
        HistogramBinning(**settings).fit([0.2, 0.8], [0, 1])


def test_converged_nearly_isotonic_on_alternating_outcomes_moves_each_row_by_the_penalty():
    q, y = np.linspace(0, 1, 100_000), np.arange(1, 100_001) % 2
    assert_allclose(ConvergedNearlyIsotonicCalibrator(penalty=0.1).fit(q, y).predict(q), 0.1 + 0.8 * y)
