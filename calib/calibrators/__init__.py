"""Calibrators, and the names that configs and commands know them by."""

from calib.calibrators.base import Calibrator, StreamingCalibrator
from calib.calibrators.isotonic import IsotonicCalibrator
from calib.calibrators.nearly_isotonic import NearlyIsotonicCalibrator
from calib.calibrators.platt import PlattScaling
from calib.calibrators.streaming_isotonic import StreamingIsotonicCalibrator
from calib.calibrators.temperature import TemperatureScaling

CALIBRATORS: dict[str, type[Calibrator]] = {
    "streaming_isotonic": StreamingIsotonicCalibrator,
    "nearly_isotonic": NearlyIsotonicCalibrator,
    "isotonic": IsotonicCalibrator,
    "platt": PlattScaling,
    "temperature": TemperatureScaling,
}

__all__ = [
    "CALIBRATORS",
    "Calibrator",
    "IsotonicCalibrator",
    "NearlyIsotonicCalibrator",
    "PlattScaling",
    "StreamingCalibrator",
    "StreamingIsotonicCalibrator",
    "TemperatureScaling",
]
