"""Ten calibrators from other libraries, with their default settings."""

import functools

import numpy as np

from calib.numerics import logit
from calib.simulation import as_method


def quadratic(scores, outcomes):
    """Unpenalised logistic regression on the logit and its square."""
    from sklearn.linear_model import LogisticRegression

    def columns(q):
        z = logit(q)
        return np.column_stack([z, z * z])

    model = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(columns(scores), outcomes)
    return lambda q: model.predict_proba(columns(q))[:, 1]


@functools.cache
def peers() -> dict:
    on_logits = {"input": "logit", "predict": "predict"}
    return {
        "sigmoid": as_method("sklearn.calibration:_SigmoidCalibration", convention=on_logits),
        "temperature": as_method("sklearn.calibration:_TemperatureScaling", convention=on_logits),
        "isotonic": as_method("sklearn.isotonic:IsotonicRegression", {"out_of_bounds": "clip"}),
        "quadratic": as_method("benchmarks.auto_peers:quadratic"),
        "betacal": as_method("betacal:BetaCalibration"),
        "centered_isotonic": as_method("calibre:CenteredIsotonicCalibrator"),
        "venn_abers": as_method("venn_abers:VennAbers", convention={"input": "pair"}),
        "calibre_spline": as_method("calibre:SplineCalibrator"),
        "splinecalib": as_method("splinecalib:SplineCalib"),
        "probcal_selector": as_method("probcal:CalibratorSelector"),
    }
