import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate
from scipy.special import expit, logit

from calib import InputError, IsotonicCalibrator, OnlinePlattScaling, PlattScaling, StreamingIsotonicCalibrator
from calib.calibrators.controls import Raw
from calib.designs import PUBLISHED
from calib.simulation import run
from studies.drift import DriftStudy
from studies.drift.streams import Follow, Stream, Tracker, batches_to_recover
from studies.study import Settings

GRID = np.linspace(0, 1, 51)


def stream(drift):
    return Stream(PUBLISHED["power"], drift, shift=0.8, slope=0.7)


def conclude(calibrators, n=6000, replicates=8, **options):
    study = DriftStudy(**{"drifts": ["abrupt"], "batches": 12, "window": 1500, "bind": True} | options)
    settings = Settings({"power": PUBLISHED["power"]}, calibrators, [n], replicates, 0)
    return study.conclude(settings, {name: run(part, jobs=1) for name, part in study.experiments(settings).items()})


@pytest.mark.parametrize(
    ("drift", "path"),
    [
        ("steady", [0, 0, 0, 0, 0, 0]),
        ("abrupt", [0, 0, 1, 1, 1, 1]),
        ("gradual", [0, 0, 0.5, 1, 1, 1]),
        ("periodic", [0, 0, 1, 0, 1, 0]),
    ],
)
def test_paths_equal_hand_values(drift, path):
    assert_allclose(stream(drift).path(6), path, atol=1e-15)


def test_each_batch_has_the_event_rate_of_its_own_truth():
    rows = Follow(batches=6).draw(stream("gradual"), 120_000, 0, 0)
    for rate, moved in zip(rows.outcomes.reshape(6, -1).mean(axis=1), [0, 0, 0.5, 1, 1, 1], strict=True):
        expected = expit((1 - 0.3 * moved) * logit(np.linspace(0.05, 0.95, 9001)) + 0.8 * moved).mean()
        assert rate == pytest.approx(expected, abs=4 * 0.5 / 20_000**0.5)


@pytest.mark.parametrize("calibrator", [PlattScaling(), IsotonicCalibrator()])
def test_error_after_a_batch_equals_scipys_integral(calibrator):
    follow = Follow(batches=6)
    rows = follow.draw(stream("gradual"), 600, 0, 0)
    found = follow.evaluate(Tracker(calibrator, "all"), stream("gradual"), rows)[2]
    fitted = calibrator.fit_map(rows[:300])

    def squared_gap(p):
        return (fitted(np.array([p**0.6]))[0] - expit(0.85 * logit(p) + 0.4)) ** 2 / 0.9

    integral = integrate.quad(squared_gap, 0.05, 0.95, points=fitted.breakpoints ** (1 / 0.6), limit=200)[0]
    assert found == pytest.approx(integral**0.5, abs=1e-8)


@pytest.mark.parametrize(
    ("tracker", "seen"),
    [
        (Tracker(StreamingIsotonicCalibrator(), "stream"), slice(0, 2500)),
        (Tracker(OnlinePlattScaling(), "stream"), slice(0, 2500)),
        (Tracker(PlattScaling(), "all"), slice(0, 2500)),
        (Tracker(PlattScaling(), "window", 800), slice(1700, 2500)),
        (Tracker(PlattScaling(), "frozen"), slice(0, 1000)),
    ],
)
def test_the_fifth_map_equals_a_users_fit_on_the_rows_it_may_see(tracker, seen):
    rows = PUBLISHED["power"].draw(3000)
    fifth = list(tracker.maps(rows, 500))[4]
    assert_allclose(fifth(GRID), tracker.calibrator.fit(rows.scores[seen], rows.outcomes[seen]).predict(GRID))


def test_replicates_that_never_recover_or_fail_are_kept():
    errors = np.array([[1, 3, 3], [3, 3, 1], [3, 2, 3], [np.nan] * 3])
    assert_array_equal(batches_to_recover(errors, 2.0), [[1, 1, 0, np.nan], [1, 3, 3, np.nan]])


def test_gates_pass_a_window_and_fail_methods_that_do_not_learn():
    conclusion = conclude({"platt": PlattScaling(), "stuck": StreamingIsotonicCalibrator(blend=0), "input": Raw()})
    verdicts = {(one.gate, one.method): one.verdict for one in conclusion.ledger.gates + conclusion.ledger.controls}
    for gate in ("tracking", "recovery"):
        assert [verdicts[gate, name] for name in ("platt.window", "stuck", "frozen")] == ["pass", "fail", "fail"]
    assert verdicts["recovery", "input.window"] == "fail"
    assert conclusion.sections[0].blocks[1].rows[-1]["power.abrupt"] == "never in 8 of 8"


def test_gates_are_skipped_away_from_the_default_design():
    ledger = conclude({"platt": PlattScaling()}, replicates=2, bind=False).ledger
    assert {one.verdict for one in ledger.gates + ledger.controls} == {"skipped"}


def test_a_refused_fit_is_counted_and_fails_the_gates():
    conclusion = conclude({"platt": PlattScaling()}, n=12, replicates=2)
    assert {row["failures"] for row in conclusion.derived} == {2}
    assert not conclusion.ledger.holds


@pytest.mark.parametrize(
    ("options", "message"),
    [({"drifts": ["sudden"]}, "choose from"), ({"batches": 7}, "multiple"), ({"shift": 0, "slope": 1}, "leaves")],
)
def test_unusable_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        conclude({"platt": PlattScaling()}, **options)


@pytest.mark.slow
def test_the_command_passes_its_gates_and_catches_its_control(tmp_path):
    command = [sys.executable, "-m", "studies.run", "study=drift", "replicates=20", "study.drifts=[abrupt,periodic]"]
    subprocess.run([*command, "jobs=1", "output=out"], check=True, cwd=tmp_path, capture_output=True)
    assert set(pd.read_csv(tmp_path / "out" / "gates.csv").verdict) == {"pass"}
    assert set(pd.read_csv(tmp_path / "out" / "controls.csv").verdict) == {"fail"}
