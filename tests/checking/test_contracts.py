import logging
import os

import numpy as np
import pytest

import calib
from calib.checking.inspection import INSPECTIONS, Inspection
from calib.simulation import Foreign


class Sound:
    def fit(self, scores, outcomes):
        self.inner = calib.PlattScaling().fit(scores, outcomes)
        return self

    def predict(self, scores):
        return self.inner.predict(scores)


class Squeezes(Sound):
    def predict(self, scores):
        return super().predict(scores).squeeze()


class NanOutside(Sound):
    def predict(self, scores):
        return np.where(scores > 0.9, np.nan, super().predict(scores))


class PastOne(Sound):
    def predict(self, scores):
        return np.where(scores > 0.99, 1 + 2.0**-52, super().predict(scores))


class SortsInPlace(Sound):
    def fit(self, scores, outcomes):
        super().fit(scores, outcomes)
        scores.sort()


class Ranks(Sound):
    def predict(self, scores):
        return (scores.argsort().argsort() + 0.5) / len(scores)


class SortsLongInputs(Sound):
    def predict(self, scores):
        return super().predict(np.sort(scores) if len(scores) > 100 else scores)


class Bags(Sound):
    def __init__(self):
        self.rng = np.random.default_rng(0)

    def fit(self, scores, outcomes):
        logging.warning("bagging")
        rows = self.rng.integers(len(scores), size=len(scores))
        return super().fit(scores[rows], outcomes[rows])

    def predict(self, scores):
        assert 0 not in scores
        return super().predict(scores)


class Remembers(Sound):
    def __init__(self):
        self.seen = []

    def fit(self, scores, outcomes):
        self.seen.append((scores, outcomes))
        return super().fit(*map(np.concatenate, zip(*self.seen, strict=True)))


class Shares(Sound):
    def fit(self, scores, outcomes):
        Shares.inner = calib.PlattScaling().fit(scores, outcomes)


class Spikes(Sound):
    def predict(self, scores):
        return np.where((scores > 0.8) & (scores < 0.81), 1.3, super().predict(scores))


class HoldsALambda(Sound):
    def __init__(self):
        self.link = lambda q: q


class Prints(Sound):
    def fit(self, scores, outcomes):
        os.write(1, b"iteration 1")
        return super().fit(scores, outcomes)


class Subsamples(Sound):
    def fit(self, scores, outcomes):
        rows = np.random.default_rng().random(len(scores)) < 0.8
        return super().fit(scores[rows], outcomes[rows])


class Dips(Sound):
    def predict(self, scores):
        return super().predict(scores) * np.where(np.abs(scores - 0.5) < 0.1, 0.5, 1)


def findings(target, **arguments):
    method = Foreign(target=target, arguments=arguments)
    return {name: Inspection(name, method).run(lambda: None)[0] for name in INSPECTIONS}


def having(status, found):
    return {name for name, finding in found.items() if finding.status == status}


@pytest.mark.parametrize(
    ("target", "name", "shown"),
    [
        (Squeezes, "shape", "shape ()"),
        (NanOutside, "finite", "nan for the score 0.95, after a fit on {0.3: 0/1, 0.7: 1/1}"),
        (PastOne, "in_range", "1.0000000000000002 for the score 0.999"),
        (SortsInPlace, "inputs_unchanged", "fit changed its scores"),
        (Ranks, "rows_independent", "with only [0.21, 0.22]"),
        (SortsLongInputs, "rows_independent", "among 20,000 rows"),
        (Remembers, "refit_forgets", "first fitted to other data"),
        (Shares, "models_independent", "share their state"),
        (Spikes, "in_range", "1.3 for the score 0.801"),
        (HoldsALambda, "pickles", "cannot be pickled"),
        (Prints, "quiet", "iteration 1"),
    ],
)
def test_each_planted_fault_fails_its_own_check_and_no_other(target, name, shown):
    found = findings(target)
    assert having("fail", found) == {name}
    assert shown in found[name].detail


@pytest.mark.parametrize(
    ("target", "trait"), [(Subsamples, "deterministic"), (Dips, "monotone"), (Bags, "exact_zero_and_one")]
)
def test_a_trait_is_reported_and_fails_nothing(target, trait):
    found = findings(target)
    assert trait in having("trait", found)
    assert not having("fail", found)


def test_scikit_learns_isotonic_fails_only_without_clipping():
    target = "sklearn.isotonic:IsotonicRegression"
    assert having("fail", findings(target)) == {"finite"}
    assert having("fail", findings(target, out_of_bounds="clip")) == set()


@pytest.mark.parametrize("name", calib.CALIBRATORS)
def test_every_built_in_calibrator_keeps_every_contract(name):
    assert not having("fail", findings(calib.CALIBRATORS[name]))
