import numpy as np
import pytest

from calib import Design
from calib.measures import adaptive_ece, binned, binned_ece, debiased_ece, ici, smooth_ece, sweep_ece


@pytest.mark.slow
@pytest.mark.parametrize("bins", [1, 5, 10, 30])
def test_binned_estimators_match_calibre(forecast, bins):
    peer = pytest.importorskip("calibre.metrics")
    f, y = forecast
    f = f * (1 - 1e-9)  # off the edges, which calibre places by linspace
    w = 0.5 + np.random.default_rng(1).random(len(f))
    assert binned_ece(f, y, bins, sample_weight=w) == pytest.approx(
        peer.expected_calibration_error(y, f, n_bins=bins, sample_weight=w)
    )
    # calibre gives a score that straddles a cut to the lower bin, and we to the nearer, so none may straddle.
    f = f + 1e-12 * np.arange(len(f))
    for norm in (1, 2):
        assert binned_ece(f, y, bins, strategy="count", norm=norm) == pytest.approx(
            peer.plugin_calibration_error(y, f, n_bins=bins, norm=norm)
        )
    assert debiased_ece(f, y, bins) == pytest.approx(peer.debiased_calibration_error(y, f, n_bins=bins))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_sweep_matches_calibre_where_every_bin_count_divides_the_rows(seed):
    peer = pytest.importorskip("calibre.metrics")
    f, v = np.random.default_rng(seed).random((2, 27_720))
    y = (v < 0.4 + 0.1 * f).astype(float)
    value, bins = peer.sweep_calibration_error(y, f, return_n_bins=True)
    assert 1 < bins < 12
    assert sweep_ece(f, y) == pytest.approx(value)


def test_sweep_matches_a_loop_over_bin_counts(forecast):
    f = forecast[0]
    for y in (forecast[1], f + 0.02 * np.sin(1000 * f) > np.median(f)):
        falls = (b for b in range(2, 201) if np.diff(binned(f, y, b, strategy="count").rates).min() < -1e-12)
        bins = next(falls, 201) - 1
        assert sweep_ece(f, y, most_bins=200) == pytest.approx(binned_ece(f, y, bins, strategy="count", norm=2))


def test_a_heavy_tie_does_not_swallow_the_scores_beside_it():
    f = np.repeat([0.1, 1.0], [5, 95])
    assert binned(f, np.ones(100), strategy="count").weights.tolist() == [5, 95]


@pytest.mark.parametrize(("bins", "published"), [(5, 0.0104), (20, 0.0144), (200, 0.0481)])
def test_ece_of_a_perfect_forecaster_matches_the_published_figures(bins, published):
    rng = np.random.default_rng(999)
    p = 0.05 + 0.9 * rng.random(10_000)
    assert binned_ece(p, rng.random(10_000) < p, bins) == pytest.approx(published, abs=5e-5)


@pytest.mark.parametrize("bins", [10, 49, 100, 1000])
def test_a_score_on_an_edge_goes_to_the_bin_above(bins):
    edges = np.arange(bins + 1) / bins
    assert binned(edges, np.zeros(bins + 1), bins).weights.tolist() == [1] * (bins - 1) + [2]


def test_equal_count_bins_differ_by_at_most_one_row():
    sizes = binned(np.linspace(0, 1, 1003), np.zeros(1003), 10, strategy="count").weights
    assert (len(sizes), sizes.min(), sizes.max()) == (10, 100, 101)


def test_debiasing_subtracts_the_variance_worked_by_hand():
    assert debiased_ece([0.2] * 10, [1] * 6 + [0] * 4) == pytest.approx((0.16 - 0.24 / 9) ** 0.5)
    assert debiased_ece([0.5] * 10, [1, 0] * 5) == 0


def test_tail_bins_take_equal_shares_of_rows_and_variance_worked_by_hand():
    f = np.repeat([0.0, 1e-12, 0.4, 0.6], [48, 48, 2, 2])  # running shares: 0.24, 0.48, 0.74, 1
    assert binned(f, np.zeros(100), 4, strategy="tails").weights.tolist() == [48, 48, 2, 2]
    assert binned([0, 1], [0, 1], strategy="tails").weights.tolist() == [1, 1]


def test_adaptive_ece_reaches_the_exact_error_of_a_long_tail_where_equal_counts_do_not():
    design = Design(scores={"name": "logit_normal", "mean": -8, "sd": 2.5}, curve={"name": "logistic", "shift": -1.5})
    samples = [design.draw(100_000, seed) for seed in range(12)]
    errors = np.array([[adaptive_ece(sample), debiased_ece(sample)] for sample in samples]) - design.raw_ce
    adaptive, fixed = errors.mean(axis=0) / (errors.std(axis=0, ddof=1) / 12**0.5)  # bias, in standard errors
    assert abs(adaptive) < 4 < -fixed


def test_sweep_stops_at_its_cap_on_separable_rows():
    f = np.linspace(0, 1, 20_000)
    assert sweep_ece(f, f > 0.5, most_bins=50) == binned_ece(f, f > 0.5, 50, strategy="count", norm=2)


def test_smooth_ece_is_the_fixed_point_of_a_direct_sum_over_reflections(forecast):
    f, y = (np.append(part[:300], ends) for part, ends in zip(forecast, ([0, 1], [1, 0]), strict=True))
    value = smooth_ece(f, y)
    t = (np.arange(1000)[:, None] + 0.5) / 1000
    kernel = sum(np.exp(-(((t - image) / value) ** 2) / 2) for image in (f, -f, 2 - f))
    direct = np.abs(kernel @ (y - f)).mean() / (len(f) * value * np.sqrt(2 * np.pi))
    assert value == pytest.approx(direct, rel=2e-4)


@pytest.mark.slow
def test_smooth_ece_matches_relplot_away_from_the_boundary(forecast):
    relplot = pytest.importorskip("relplot")
    f, y = 0.02 + 0.96 * forecast[0], forecast[1]  # relplot loses half the weight of a score at 0 or 1
    assert smooth_ece(f, y, bandwidth=0.05) == pytest.approx(relplot.smECE_sigma(f, y, 0.05), rel=5e-3)
    assert smooth_ece(f, y) == pytest.approx(relplot.smECE(f, y), abs=5e-4)


@pytest.mark.slow
@pytest.mark.parametrize("span", [0.4, 0.75])
def test_ici_matches_probcal(forecast, span):
    peer = pytest.importorskip("probcal.metrics")
    f, y = forecast
    tolerance = 0.01 if len(np.unique(f)) > 192 else 1e-9  # only so many distinct scores go unmerged
    assert ici(f, y, span=span) == pytest.approx(peer.ici(y, f, frac=span, grid_size=None), rel=tolerance)


def test_ici_recovers_a_straight_curve_exactly():
    f = np.linspace(0.1, 0.9, 1000)
    weights = np.concatenate([f / 2, 1 - f / 2])
    assert ici(np.tile(f, 2), np.repeat([1, 0], 1000), sample_weight=weights) == pytest.approx(0.25)
