import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from calib import gates
from calib.gates.claims import binomial_band
from calib.simulation import Cell


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 3000), st.floats(0, 1))
def test_the_lower_bound_is_scipys_clopper_pearson(trials, share):
    successes = round(share * trials)
    interval = stats.binomtest(successes, trials, alternative="greater").proportion_ci(0.95)
    assert gates.lower_bound(successes, trials) == pytest.approx(interval.low, abs=1e-9)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 3000), st.floats(0.01, 0.99), st.floats(1e-5, 0.1))
def test_the_band_is_the_narrowest_with_scipys_binomial_tails_in_budget(trials, rate, error):
    low, high = binomial_band(rate, trials, error)
    counts = stats.binom(trials, rate)
    assert counts.cdf(low - 1) <= error / 2 < counts.cdf(low)
    assert counts.sf(high) <= error / 2 < counts.sf(high - 1)


def test_mean_claims_decide_as_scipys_t_test():
    rng = np.random.default_rng(0)
    for values in rng.normal(-0.5, 1, (60, 12)):
        assert gates.mean_below(values, 0, 0.05, "").holds == (
            stats.ttest_1samp(values, 0, alternative="less")[1] < 0.05
        )
        assert gates.mean_near(values, 0, 0.05, "").holds == (stats.ttest_1samp(values, 0)[1] > 0.05)


def test_a_tie_with_the_bound_does_not_pass():
    assert not gates.always_below(np.array([0.1, 0.25 - 1e-12]), 0.25, "").holds
    assert gates.always_below(np.array([0.1, 0.25 - 1e-6]), 0.25, "").holds


@pytest.mark.parametrize(
    "claim",
    [
        lambda v: gates.always(v + 1, ""),
        lambda v: gates.always_below(v, 1, ""),
        lambda v: gates.mean_below(v, 1, 0.01, ""),
        lambda v: gates.mean_near(v, 0, 0.01, ""),
        lambda v: gates.rate_within(v, 0.01, 0.01),
        lambda v: gates.rate_at_most(v, 0.01, 0.01),
    ],
)
def test_a_failed_replicate_never_counts_in_favour(claim):
    assert claim(np.zeros(20)).holds
    assert not claim(np.append(np.zeros(20), np.nan)).holds


def test_an_escaped_control_fails_the_ledger_and_a_skipped_one_does_not():
    ledger, cell, holding = gates.Ledger(), Cell("d", 10, "m"), gates.always(np.ones(3), "")
    ledger.gate("g", cell, holding)
    ledger.control("g", cell, holding, skip="does not bind")
    assert ledger.holds
    assert ledger.uncontrolled == ["g"]
    ledger.control("g", cell, holding)
    assert not ledger.holds
