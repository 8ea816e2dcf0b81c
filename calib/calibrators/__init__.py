"""Calibrators, and the names that configs and commands know them by."""

from calib.calibrators.auto import AutoCalibrator
from calib.calibrators.base import Calibrator, StreamingCalibrator
from calib.calibrators.beta import BetaCalibrator
from calib.calibrators.centered_isotonic import CenteredIsotonicCalibrator
from calib.calibrators.histogram import HistogramBinning
from calib.calibrators.isotonic import IsotonicCalibrator
from calib.calibrators.nearly_isotonic import NearlyIsotonicCalibrator
from calib.calibrators.nearly_isotonic_converged import ConvergedNearlyIsotonicCalibrator
from calib.calibrators.online_platt import OnlinePlattScaling
from calib.calibrators.platt import PlattScaling
from calib.calibrators.prior_correction import PriorCorrection
from calib.calibrators.quadratic import QuadraticCalibrator
from calib.calibrators.scaling_binning import ScalingBinning
from calib.calibrators.spline import SplineCalibrator
from calib.calibrators.streaming_isotonic import StreamingIsotonicCalibrator
from calib.calibrators.temperature import TemperatureScaling
from calib.calibrators.venn_abers import VennAbersCalibrator

CALIBRATORS: dict[str, type[Calibrator]] = {
    "streaming_isotonic": StreamingIsotonicCalibrator,
    "nearly_isotonic": NearlyIsotonicCalibrator,
    "isotonic": IsotonicCalibrator,
    "platt": PlattScaling,
    "temperature": TemperatureScaling,
    "histogram": HistogramBinning,
    "scaling_binning": ScalingBinning,
    "beta": BetaCalibrator,
    "quadratic": QuadraticCalibrator,
    "spline": SplineCalibrator,
    "centered_isotonic": CenteredIsotonicCalibrator,
    "nearly_isotonic_converged": ConvergedNearlyIsotonicCalibrator,
    "venn_abers": VennAbersCalibrator,
    "prior_correction": PriorCorrection,
    "online_platt": OnlinePlattScaling,
    "auto": AutoCalibrator,
}

__all__ = [
    "CALIBRATORS",
    "AutoCalibrator",
    "BetaCalibrator",
    "Calibrator",
    "CenteredIsotonicCalibrator",
    "ConvergedNearlyIsotonicCalibrator",
    "HistogramBinning",
    "IsotonicCalibrator",
    "NearlyIsotonicCalibrator",
    "OnlinePlattScaling",
    "PlattScaling",
    "PriorCorrection",
    "QuadraticCalibrator",
    "ScalingBinning",
    "SplineCalibrator",
    "StreamingCalibrator",
    "StreamingIsotonicCalibrator",
    "TemperatureScaling",
    "VennAbersCalibrator",
]
