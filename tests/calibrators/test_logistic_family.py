"""Platt, temperature, beta, quadratic, spline and prior correction against independent fits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import interpolate, optimize
from scipy.special import expit, logit

from calib import (
    BetaCalibrator,
    Design,
    InputError,
    PlattScaling,
    PriorCorrection,
    QuadraticCalibrator,
    SplineCalibrator,
    TemperatureScaling,
    exact_error,
)
from calib.designs import PUBLISHED

GRID = np.linspace(0.02, 0.98, 49)
COLUMNS = {
    PlattScaling: lambda q: [q**0, logit(q)],
    TemperatureScaling: lambda q: [logit(q)],
    QuadraticCalibrator: lambda q: [q**0, logit(q), logit(q) ** 2],
    BetaCalibrator: lambda q: [q**0, np.log(q), -np.log1p(-q)],
    PriorCorrection: lambda q: [q**0],
}


def summed_loss(logits, y):
    return (np.logaddexp(0, logits) - y * logits).sum()


@pytest.mark.parametrize(
    ("n", "weighted"), [(500, False), (500, True), pytest.param(70_000, True, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("kind", COLUMNS)
def test_maximum_likelihood_equals_statsmodels(kind, n, weighted, draw):
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    q, y = draw(n)
    w = 0.1 + np.random.default_rng(1).random(n) if weighted else None
    shift = float(kind is PriorCorrection)
    model = GLM(y, np.column_stack(COLUMNS[kind](q)), Binomial(), offset=shift * logit(q), var_weights=w)
    expected = expit(model.fit(tol=1e-13).params @ COLUMNS[kind](GRID) + shift * logit(GRID))
    assert_allclose(kind().fit(q, y, w).predict(GRID), expected, atol=1e-8)


def test_penalised_platt_equals_scikit_learn(draw):
    from sklearn.linear_model import LogisticRegression

    q, y = draw(200)
    peer = LogisticRegression(C=1 / 5, solver="newton-cholesky", tol=1e-12).fit(logit(q)[:, None], y)
    ours = PlattScaling(penalty=5).fit(q, y)
    assert (ours.intercept_, ours.slope_) == pytest.approx((peer.intercept_[0], peer.coef_[0, 0]), abs=1e-8)


def test_parameters_on_margins_reproduce_the_predictions(draw):
    q, y = draw()
    margins = 40 * logit(q) - 25
    platt, temperature = PlattScaling().fit(margins, y), TemperatureScaling().fit(margins, y)
    assert_allclose(platt.predict(margins), expit(platt.intercept_ + platt.slope_ * margins))
    assert_allclose(temperature.predict(margins), expit(margins / temperature.temperature_))


def test_temperature_grid_equals_a_plain_search(draw):
    q, y = draw()
    best = min(np.logspace(-1, 1, 50), key=lambda t: summed_loss(logit(q) / t, y))
    assert TemperatureScaling(grid=50).fit(q, y).temperature_ == pytest.approx(best)


def test_temperature_stays_positive_where_the_likelihood_wants_it_negative(tally):
    assert TemperatureScaling().fit(*tally({0.6: (1, 10), 0.7: (2, 10)})).temperature_ > 0


@pytest.mark.filterwarnings("ignore::calib.errors.FlippedScoresWarning")
@pytest.mark.parametrize(
    "curve", [lambda q: 0.2 + 2 * (q - 0.35) ** 2 * 0.9, lambda q: 0.8 - 1.8 * (q - 0.65) ** 2, lambda q: 1 - q]
)
def test_beta_on_its_boundary_equals_a_bounded_optimiser(curve, draw):
    q, y = draw(2000, curve=curve)
    columns = np.array(COLUMNS[BetaCalibrator](q))
    bounds = [(None, None), (0, None), (0, None)]
    best = optimize.minimize(lambda b: summed_loss(b @ columns, y), [0, 1, 1], bounds=bounds, tol=1e-13)
    found = BetaCalibrator().fit(q, y).map_.coefficients
    assert found[1:].min() == 0
    assert_allclose(found, best.x, atol=1e-4)


def test_prior_correction_equals_bayes_rule(tally):
    rows = tally({0.3: (1, 25), 0.6: (1, 25)})
    odds = GRID / (1 - GRID) / 24
    for method in (PriorCorrection(base_rate=0.04, training_rate=0.5), PriorCorrection(training_rate=0.5)):
        assert_allclose(method.fit(*rows).predict(GRID), odds / (1 + odds))
    assert PriorCorrection(base_rate=0.5).fit(*rows).shift_ == pytest.approx(np.log(24))


def test_prior_correction_asks_whether_margins_are_logits():
    with pytest.raises(InputError, match='scale="logit"'):
        PriorCorrection(base_rate=0.1).fit([-2, 3], [0, 1])
    fitted = PriorCorrection(base_rate=0.1, scale="logit").fit([-2, 3], [0, 1])
    assert fitted.predict([0]) == pytest.approx(0.1)


# With 50 levels each cell holds one score, and pooling is exact. Otherwise it may cost a tenth of the
# fit's standard error, which is about sqrt(8 * 0.2 / 1500).
@pytest.mark.parametrize(("levels", "tolerance"), [(50, 1e-5), (10**9, 3e-3)])
def test_spline_with_a_set_penalty_equals_direct_minimisation_over_scipy_splines(draw, levels, tolerance):
    q, y = draw(1500, curve=lambda q: 0.5 + 0.3 * np.sin(9 * q - 4.5))
    q = (np.floor(q * levels) + 0.5) / levels
    fitted = SplineCalibrator(knots=8, penalty=0.5).fit(q, y)
    knots = fitted.map_.basis.knots
    cardinal = interpolate.CubicSpline(knots, np.eye(8), bc_type="natural")
    fine = np.linspace(knots[0], knots[-1], 20_001)
    bends, columns = cardinal(fine, 2), cardinal(logit(q))
    roughness = bends.T @ bends * (fine[1] - fine[0])
    best = optimize.minimize(
        lambda v: summed_loss(columns @ v, y) + 0.5 * (v @ roughness @ v) / 2,
        np.zeros(8),
        jac=lambda v: (expit(columns @ v) - y) @ columns + 0.5 * roughness @ v,
    )
    assert_allclose(fitted.predict(q), expit(columns @ best.x), atol=tolerance)


@pytest.mark.parametrize(("n", "tolerance"), [(200, 1e-7), (2000, 1e-3)])  # few rows are not pooled
def test_spline_with_a_huge_penalty_is_platt(draw, n, tolerance):
    q, y = draw(n)
    expected = PlattScaling().fit(q, y).predict(GRID)
    assert_allclose(SplineCalibrator(penalty=1e15).fit(q, y).predict(GRID), expected, atol=tolerance)


@pytest.mark.parametrize("design", [PUBLISHED["slope"], Design(scores={"name": "uniform"}, curve={"name": "stairs"})])
def test_spline_chooses_a_penalty_about_as_good_as_the_best_in_hindsight(design):
    samples = [design.draw(4000, seed) for seed in range(12)]

    def error(penalty):
        return np.mean([exact_error(design, m) for m in SplineCalibrator(penalty=penalty).fit_maps(samples)])

    errors = [error(penalty) for penalty in (1e-3, 0.1, 1, 10, 1e5)]
    assert error(None) < 1.25 * min(errors) < max(errors)


@pytest.mark.parametrize("kind", [PlattScaling, BetaCalibrator, QuadraticCalibrator, SplineCalibrator])
@pytest.mark.parametrize(
    ("scores", "outcomes", "weights"),
    [
        ([0.7, 0.7 + 1e-11, 0.7 + 3e-11, 0.7 + 4e-11], [0, 1, 0, 1], None),
        ([1, 1 - 2**-53, 0.70000046, 0.5, 0.70000038, 0.70000045], [0, 1, 1, 1, 0, 1], [150, 2, 445, 500, 569, 510]),
    ],
)
@pytest.mark.filterwarnings("ignore::calib.errors.FlippedScoresWarning")
def test_nearly_singular_fits_do_no_worse_than_the_base_rate(kind, scores, outcomes, weights):
    rate = np.average(outcomes, weights=weights)
    assert -kind().fit(scores, outcomes, weights).score(scores, outcomes, weights) <= rate * (1 - rate)
