"""Claims about replicates. Each takes one value per replicate, and a failed one (NaN) never counts in favour."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from calib.numerics import Array
from calib.simulation import Estimate

# A correct run fails any of its chance-limited gates at most this often. Divide it among them.
FALSE_ALARMS = 1e-3
# Exact CE is good to this, so a value nearer its bound is a tie, and a tie does not pass.
TIE = 1e-8


class Claim(NamedTuple):
    holds: bool
    observed: float
    bound: float
    basis: str  # where the bound comes from
    detail: str = ""


def lower_bound(successes: int, trials: int, error: float = 0.05) -> float:
    """The exact (Clopper-Pearson) one-sided lower confidence bound for a rate.

    >>> round(lower_bound(100, 100), 4)
    0.9705
    """
    return float(special.betaincinv(successes, trials - successes + 1, error)) if successes else 0.0


def binomial_band(rate: float, trials: int, error: float) -> tuple[int, int]:
    """The counts outside which a Binomial(trials, rate) falls with chance at most error / 2 on each side."""
    cdf = special.bdtr(np.arange(trials + 1), trials, rate)
    return int((cdf <= error / 2).sum()), int((cdf < 1 - error / 2).sum())


def always(passed: Array, basis: str) -> Claim:
    """`passed` is 1 in every replicate."""
    count, trials = int((passed == 1).sum()), len(passed)
    detail = f"{count} of {trials} replicates; true share at least {lower_bound(count, trials):.4f} (95%)"
    return Claim(count == trials, count / trials, 1.0, basis, detail)


def always_below(values: Array, bound: float, basis: str) -> Claim:
    """Every replicate is below the bound. The worst is what is observed."""
    share = always(values < bound - TIE, basis)
    done = values[~np.isnan(values)]
    return share._replace(observed=float(done.max()) if len(done) else math.nan, bound=bound)


def rate_within(events: Array, rate: float, error: float) -> Claim:
    """The share of ones is within exact binomial noise of `rate`. The nearer end of the band is the bound."""
    low, high = binomial_band(rate, len(events), error)
    count, trials = int(np.nansum(events)), len(events)
    basis = f"exact binomial band {low} to {high} of {trials} around {rate:g}, missed by chance {error:.2g}"
    holds = low <= count <= high and not np.isnan(events).any()
    return Claim(holds, count / trials, (high if count >= rate * trials else low) / trials, basis, _rate(events))


def rate_above(events: Array, rate: float, error: float) -> Claim:
    """The share of ones is above the band of `rate_within`."""
    high = binomial_band(rate, len(events), error)[1]
    count, trials = int(np.nansum(events)), len(events)
    basis = f"top of the exact binomial band around {rate:g}: {high} of {trials}"
    return Claim(count > high, count / trials, high / trials, basis, _rate(events))


def rate_at_most(events: Array, rate: float, error: float) -> Claim:
    """The share of ones is no higher than exact binomial noise around `rate` allows."""
    above = rate_above(events, rate, 2 * error)
    return above._replace(holds=not above.holds and not np.isnan(events).any())


def rate_at_least(events: Array, rate: float, error: float) -> Claim:
    """The share of ones is no lower than exact binomial noise around `rate` allows."""
    low = binomial_band(rate, len(events), 2 * error)[0]
    count, trials = int(np.nansum(events)), len(events)
    basis = f"bottom of the exact binomial band around {rate:g}: {low} of {trials}"
    return Claim(count >= low, count / trials, low / trials, basis, _rate(events))


def margin(values: Array, error: float) -> float:
    """The one-sided Student margin of a mean at this error rate."""
    count = int((~np.isnan(values)).sum())
    return float(-special.stdtrit(count - 1, error)) * Estimate.of(values).mcse if count > 1 else math.nan


def mean_below(values: Array, bound: float, error: float, basis: str) -> Claim:
    """The mean is below the bound by more than Monte Carlo noise. For two methods, pass paired differences."""
    estimate, limit = Estimate.of(values), bound - max(margin(values, error), TIE)
    holds = estimate.mean < limit and not np.isnan(values).any()
    return Claim(holds, estimate.mean, limit, f"{basis}, less a Student margin at {error:.2g}", f"{estimate:.3g}")


def mean_near(values: Array, target: float, error: float, basis: str) -> Claim:
    """The mean is within Monte Carlo noise of the target. The gap is what is observed."""
    estimate, limit = Estimate.of(values), max(margin(values, error / 2), TIE)
    gap = abs(estimate.mean - target)
    holds = gap <= limit and not np.isnan(values).any()
    return Claim(holds, gap, limit, f"two-sided Student margin at {error:.2g} around {basis}", f"{estimate:.3g}")


def _rate(events: Array) -> str:
    return f"{int(np.nansum(events))} of {len(events)} replicates; {Estimate.of(events):.4f}"
