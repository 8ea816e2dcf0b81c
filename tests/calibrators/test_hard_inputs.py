"""Inputs that break other calibration tools, with values worked out by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from calib import CALIBRATORS, InputError, IsotonicCalibrator, PlattScaling, PriorCorrection
from calib.errors import FlippedScoresWarning, OneOutcomeError

GRID = np.linspace(0, 1, 21)


@pytest.fixture(params=list(CALIBRATORS))
def name(request):
    return request.param


def are_probabilities(values):
    return bool(((values >= 0) & (values <= 1)).all())


def test_nearly_equal_scores_stay_apart(name, tally):
    counts = {0.0: (1, 10), 3e-319: (2, 10), 7e-312: (3, 10), 0.5: (8, 10)}
    found = CALIBRATORS[name]().fit(*tally(counts)).predict([*counts, 1e-315])
    assert are_probabilities(found)
    if name in ("isotonic", "centered_isotonic", "nearly_isotonic_converged"):
        assert_allclose(found, [0.1, 0.2, 0.3, 0.8, 0.2], atol=1e-4)
    if name == "platt":
        assert 0.1 <= found[0] < found[1] < found[4] < found[2] <= 0.3


def test_scores_outside_the_fitted_range_get_probabilities(name, tally):
    fitted = CALIBRATORS[name]().fit(*tally({0.3: (2, 10), 0.7: (8, 10)}))
    assert are_probabilities(fitted.predict([0, 5e-324, 0.05, 0.95, 1]))


@pytest.mark.parametrize("unit", [1e-300, 1e-9, 1e9, 1.7e308])
def test_units_of_a_margin_change_nothing(name, tally, unit):
    q, y = tally({-1.0: (2, 10), 0.0: (5, 10), 1.0: (8, 10)})
    points = np.array([-1.0, -0.25, 0.0, 1.0])
    found = CALIBRATORS[name]().fit(q * unit, y).predict(points * unit)
    assert_allclose(found, CALIBRATORS[name]().fit(q, y).predict(points), atol=1e-6)
    if name in ("isotonic", "platt", "temperature", "beta", "quadratic", "spline"):
        assert_allclose(found[[0, 2, 3]], [0.2, 0.5, 0.8], atol=1e-6)


def test_the_scale_is_fixed_at_fit(name, draw):
    q, y = draw()
    on_margins = CALIBRATORS[name]().fit(8 * q - 4, y)
    assert on_margins.predict([0.5])[0] == on_margins.predict([0.5, 3])[0]
    assert are_probabilities(on_margins.predict([-1.7e308, 1.7e308]))
    with pytest.raises(InputError, match=r"3\.0 at position 1 is not a probability"):
        CALIBRATORS[name]().fit(q, y).predict([0.5, 3])


def test_a_score_rounded_past_one_is_named_and_not_taken_for_a_margin(name):
    with pytest.raises(InputError, match=r"1\.0000000000000002"):
        CALIBRATORS[name]().fit([0.1, 0.5, 1 + 2**-52], [0, 1, 1])


@pytest.mark.filterwarnings("ignore::calib.errors.FlippedScoresWarning")
def test_tied_scores_are_pooled_in_any_order(name, tally):
    q, y = tally({0.2: (1, 1), 0.6: (2, 9)})
    found = [CALIBRATORS[name]().fit(np.roll(q, k), np.roll(y, k)).predict([0.2, 0.6]) for k in range(10)]
    assert_allclose(found, [[0.3, 0.3] if name == "isotonic" else found[0]] * 10, atol=1e-6)


def test_rows_of_weight_zero_are_absent(name, draw):
    q, y = draw(1200)
    padded = CALIBRATORS[name]().fit([55.0, 0.0, *q], [0, 1, *y], [0, 0, *np.ones(len(q))])
    assert_allclose(padded.predict(GRID), CALIBRATORS[name]().fit(q, y).predict(GRID), atol=1e-9)


def test_one_outcome_is_refused_with_the_reason(name):
    with pytest.raises(OneOutcomeError, match="all 20 outcomes are 0"):
        CALIBRATORS[name]().fit(np.linspace(0, 1, 20), np.zeros(20))
    with pytest.raises(OneOutcomeError):
        CALIBRATORS[name]().fit([0.2, 0.5, 0.8], [0, 1, 1], [0, 1, 1])


@pytest.mark.parametrize("scores", [np.repeat([0.2, 0.8], 10), np.linspace(0.01, 0.99, 20)])
def test_separable_data_ends_on_the_right_side(name, scores):
    fitted = CALIBRATORS[name]().fit(scores, scores > 0.5)
    assert np.isfinite(getattr(fitted.map_, "coefficients", 0.0)).all()
    assert are_probabilities(fitted.predict(GRID))
    low, high = fitted.predict(scores[[0, -1]])
    assert low < 0.5 < high


def test_exact_zero_and_one_in_float32(name, tally):
    q, y = tally({0.0: (1, 10), 0.5: (5, 10), 1.0: (9, 10)})
    found = CALIBRATORS[name]().fit(q.astype(np.float32), y).predict(np.float32([0, 0.5, 1]))
    assert found.dtype == np.float64
    assert are_probabilities(found)
    if name in ("isotonic", "platt", "temperature", "beta", "quadratic", "spline", "histogram", "online_platt"):
        assert_allclose(found, [0.1, 0.5, 0.9], atol=0.005)


@pytest.mark.parametrize("score", [0.7, 0.0, 1.0, 1e-300, -3.0])
def test_constant_scores_give_the_base_rate(name, tally, score):
    fitted = CALIBRATORS[name]().fit(*tally({score: (6, 30)}))
    assert are_probabilities(fitted.predict([0, score, 1]))
    # The others shrink, smooth across empty buckets, or cannot cross one half.
    if name not in ("temperature", "streaming_isotonic", "nearly_isotonic", "venn_abers", "online_platt", "auto"):
        assert fitted.predict([score])[0] == pytest.approx(0.2, abs=1e-6)


def test_the_two_intercepts(tally):
    rows = tally({0.1: (2, 10), 0.5: (3, 10)})
    assert PriorCorrection().fit(*rows).shift_ == pytest.approx(-0.3051, abs=5e-5)
    assert PlattScaling().fit(*rows).intercept_ == pytest.approx(-0.8473, abs=5e-5)


def test_reversed_scores_are_reported(name, tally):
    with pytest.warns(FlippedScoresWarning, match="looks flipped"):
        fitted = CALIBRATORS[name]().fit(*tally({0.2: (8, 10), 0.5: (5, 10), 0.8: (2, 10)}))
    assert are_probabilities(fitted.predict(GRID))


def test_other_label_codes_are_read_or_questioned(name, draw):
    q, y = draw(100)
    expected = CALIBRATORS[name]().fit(q, y).predict(GRID)
    for codes in ([-1, 1], ["no", "yes"], ["FALSE", "TRUE"], [False, True]):
        assert_array_equal(CALIBRATORS[name]().fit(q, np.array(codes)[y]).predict(GRID), expected)
    with pytest.raises(InputError, match="which is positive"):
        CALIBRATORS[name]().fit(q, y + 1)


@pytest.mark.parametrize("row", [0, 300])
def test_one_huge_margin_leaves_platt_as_without_it(draw, row):
    q, y = draw()
    z = np.log(q / (1 - q))
    found = PlattScaling().fit(np.insert(z, row, 1e9), np.insert(y, row, 1))
    assert_allclose(found.predict(z), PlattScaling().fit(q, y).predict(q), atol=1e-5)


def test_isotonic_keeps_neighbouring_floats_apart(tally):
    scores = [0.5, np.nextafter(0.5, 1)]
    assert IsotonicCalibrator().fit(*tally({scores[0]: (1, 10), scores[1]: (9, 10)})).predict(scores).tolist() == [
        0.1,
        0.9,
    ]


def test_a_code_among_probabilities_does_not_turn_them_into_margins():
    scores, outcomes = np.append(np.linspace(0.1, 0.9, 20), -999), np.arange(21) % 3 == 0
    with pytest.raises(InputError, match=r"-999\.0 at position 20"):
        PlattScaling().fit(scores, outcomes)
    assert PlattScaling(scale="margin").fit(scores, outcomes).scale_.kind == "margin"
