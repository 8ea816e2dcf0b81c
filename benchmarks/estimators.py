"""Time each estimator, score and test beside its fastest installed peer."""

import functools
import pkgutil
import warnings
from collections.abc import Callable

from benchmarks.timing import SCORES, draw, race, timing
from calib import measures


def _peer(target: str, scores_first: bool = False, **options: object) -> tuple[str, Callable | None]:
    """The library's name, and its function as one of (scores, outcomes), or None if it is not installed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            function = functools.partial(pkgutil.resolve_name(target), **options)
    except ImportError:
        return "", None
    return target.replace(":", ".").partition(".")[0], function if scores_first else lambda q, y: function(y, q)


def peers() -> dict[str, dict[str, Callable]]:
    calibre, probcal, mapie = "calibre.metrics:", "probcal.metrics:", "mapie.metrics.calibration:"
    squared_error = _peer("model_diagnostics.scoring:SquaredError", scores_first=True)[1]
    found = {
        "binned_ece": [
            _peer(calibre + "expected_calibration_error"),
            _peer(probcal + "ece", n_bins=10, strategy="width"),
            _peer("relplot.metrics:binnedECE", scores_first=True),
        ],
        "debiased_ece": [_peer(calibre + "debiased_calibration_error"), _peer(probcal + "ece_debiased")],
        "sweep_ece": [_peer(calibre + "sweep_calibration_error"), _peer(probcal + "ece_sweep")],
        "smooth_ece": [
            _peer("relplot:smECE", scores_first=True),
            _peer(calibre + "smooth_calibration_error"),
            _peer(probcal + "smooth_ece"),
        ],
        "ici": [_peer(probcal + "ici")],
        "brier": [_peer(probcal + "brier_score"), _peer(calibre + "brier_score")],
        "log_loss": [_peer(probcal + "log_loss"), _peer("sklearn.metrics:log_loss")],
        "auc": [_peer("sklearn.metrics:roc_auc_score")],
        "corp": [
            _peer("model_diagnostics.scoring:decompose", scoring_function=squared_error and squared_error()),
            _peer("calibre.evaluation:score_decomposition"),
        ],
        "calibration_line": [_peer(probcal + "calibration_slope")],
        "calibration_in_the_large": [_peer(probcal + "calibration_intercept")],
        "hosmer_lemeshow": [_peer(probcal + "hosmer_lemeshow")],
        "spiegelhalter": [_peer(probcal + "spiegelhalter_z"), _peer(mapie + "spiegelhalter_p_value")],
        "kolmogorov_smirnov": [_peer(mapie + "kolmogorov_smirnov_p_value"), _peer(probcal + "ecce")],
        "kuiper": [_peer(mapie + "kuiper_p_value")],
        "cox": [_peer(probcal + "calibration_test")],
        "adaptive_ece": [],
        "max_abs_z": [],
        "omnibus": [],
    }
    return {subject: {name: call for name, call in own if call} for subject, own in found.items()}


def rows(quick: bool) -> list[dict]:
    """One row per function, size and kind of scores."""
    cases = [(n, kind) for n in (3000, 1_000_000) for kind in SCORES] + [(100, "uniform"), (10**7, "uniform")]
    table, contenders = [], peers()
    for n, kind in [(3000, "uniform")] if quick else sorted(cases):
        data = draw(n, kind)
        for subject, others in contenders.items():
            # Peers are slow on many rows: two sets run at a million only once, and none at ten million.
            sits_out = n > 10**6 or (n == 10**6 and subject in ("ici", "sweep_ece") and kind != "uniform")
            calls = {"calib": getattr(measures, subject)} | ({} if sits_out else others)
            times = race({name: functools.partial(call, *data) for name, call in calls.items()}, 0.05)
            table.append(timing(subject, n, times.pop("calib"), times, scores=kind))
            if (n, kind) == (3000, "uniform"):  # the last small case: a peer ten times behind will not lead later
                contenders[subject] = {name: others[name] for name in times if times[name] < 10 * min(times.values())}
    return table
