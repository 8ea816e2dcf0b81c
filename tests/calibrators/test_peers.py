"""Each calibrator against the libraries that offer the same method."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

import calib
from calib.designs import PUBLISHED

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]
GRID = np.linspace(0.01, 0.99, 197)


@pytest.mark.parametrize("decimals", [None, 2])
@pytest.mark.parametrize(
    ("ours", "theirs", "tolerance"),
    [
        (calib.BetaCalibrator(), "BetaCalibrator", 1e-7),
        (calib.TemperatureScaling(), "TemperatureCalibrator", 1e-7),
        (calib.VennAbersCalibrator(), "VennAbersCalibrator", 1e-12),
        (calib.PlattScaling(), "PlattCalibrator", 2e-3),  # it smooths the outcomes, by about 1 / events
    ],
)
def test_equals_probcal(draw, ours, theirs, tolerance, decimals):
    q, y = draw(3000, decimals=decimals)
    peer = getattr(pytest.importorskip("probcal"), theirs)().fit(q, y)
    points = np.append(q, GRID)
    assert_allclose(ours.fit(q, y).predict(points), peer.predict_proba(points), atol=tolerance)


@pytest.mark.parametrize(("strategy", "theirs"), [("count", "mass"), ("width", "width")])
def test_histogram_equals_probcal(draw, strategy, theirs):
    q, y = draw(3000)
    peer = pytest.importorskip("probcal").HistogramBinningCalibrator(10, theirs, shrinkage=None).fit(q, y)
    assert_allclose(calib.HistogramBinning(bins=10, strategy=strategy).fit(q, y).predict(q), peer.predict_proba(q))


def test_prior_correction_equals_probcals_offset(draw):
    q, y = draw(3000)
    peer = pytest.importorskip("probcal").LogitOffset(target_mean=y.mean()).fit(q)
    assert_allclose(calib.PriorCorrection().fit(q, y).predict(GRID), peer.transform(GRID), atol=1e-8)


def test_temperature_equals_scikit_learn(draw):
    q, y = draw(3000)
    peer = pytest.importorskip("sklearn.calibration")._TemperatureScaling().fit(logit(q), y)
    assert_allclose(calib.TemperatureScaling().fit(q, y).predict(GRID), peer.predict(logit(GRID))[:, 1], atol=1e-6)


# The next two peers stop scikit-learn's optimiser at its default tolerance.
def test_beta_equals_betacal(draw):
    q, y = draw(3000)
    peer = pytest.importorskip("betacal").BetaCalibration().fit(q, y)
    assert_allclose(calib.BetaCalibrator().fit(q, y).predict(GRID), peer.predict(GRID), atol=2e-3)


def test_scaling_binning_equals_uncertainty_calibration(draw):
    q, y = draw(3000)
    peer = pytest.importorskip("calibration").PlattBinnerCalibrator(3000, 15)
    peer.train_calibration(q, y)
    assert_allclose(calib.ScalingBinning(bins=15).fit(q, y).predict(q), peer.calibrate(q), atol=2e-3)


@pytest.mark.parametrize("decimals", [None, 2])
def test_venn_abers_equals_the_venn_abers_package(draw, decimals):
    q, y = draw(1000, decimals=decimals)
    peer, points = pytest.importorskip("venn_abers").VennAbers(), np.append(q, GRID)
    peer.fit(np.column_stack([1 - q, q]), y)
    merged, interval = peer.predict_proba(np.column_stack([1 - points, points]))
    ours = calib.VennAbersCalibrator().fit(q, y)
    assert_allclose(ours.predict_interval(points), interval, atol=1e-12)
    assert_allclose(ours.predict(points), merged[:, 1], atol=1e-12)


@pytest.mark.parametrize(("decimals", "penalty"), [(2, 0.3), (2, 2.0), (2, 9.0), (None, 9.0)])
def test_converged_nearly_isotonic_equals_calibre(draw, decimals, penalty):
    q, y = draw(1000, decimals=decimals)
    peer = pytest.importorskip("calibre").NearlyIsotonicCalibrator(lam=penalty).fit(q, y)
    ours = calib.ConvergedNearlyIsotonicCalibrator(penalty=penalty).fit(q, y)
    assert_allclose(ours.predict(GRID), peer.transform(GRID), atol=1e-9)


@pytest.mark.parametrize("penalty", [0.3, 2.0])
def test_converged_nearly_isotonic_does_no_worse_than_calibre_on_untied_scores(draw, penalty):
    """calibre 0.14 stops short of the minimum here, so the objectives are compared and not the fits."""
    q, y = draw(1000)
    q, y = q[q.argsort()], y[q.argsort()]
    theirs = pytest.importorskip("calibre").NearlyIsotonicCalibrator(lam=penalty).fit(q, y).transform(q)
    ours = calib.ConvergedNearlyIsotonicCalibrator(penalty=penalty).fit(q, y).predict(q)
    losses = [((y - t) ** 2).sum() / 2 + penalty * np.maximum(-np.diff(t), 0).sum() for t in (ours, theirs)]
    assert losses[0] <= losses[1] + 1e-9


def test_centered_isotonic_equals_calibre_inside_the_end_blocks(draw):
    q, y = draw(3000)
    peer = pytest.importorskip("calibre").CenteredIsotonicCalibrator().fit(q, y)
    ours = calib.CenteredIsotonicCalibrator().fit(q, y)
    inside = np.linspace(*ours.map_.knots[[1, -2]], 200)  # calibre pins the end blocks at their inner edges
    assert_allclose(ours.predict(inside), peer.transform(inside), atol=1e-12)


@pytest.mark.parametrize(
    ("module", "kind", "predict"),
    [("splinecalib", "SplineCalib", "calibrate"), ("calibre", "SplineCalibrator", "transform")],
)
def test_spline_differs_from_its_peers_by_less_than_sampling_error(module, kind, predict):
    sample = PUBLISHED["power"].draw(4000)
    peer = getattr(pytest.importorskip(module), kind)()
    peer.fit(sample.scores, sample.outcomes)
    gaps = calib.SplineCalibrator().fit_map(sample)(sample.scores) - getattr(peer, predict)(sample.scores)
    assert np.sqrt(np.mean(gaps**2)) < np.sqrt(4 * 0.25 / 4000)  # the most that four parameters would cost
