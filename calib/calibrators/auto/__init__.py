"""A calibrator with nothing to choose."""

from calib.calibrators.auto.calibrator import AutoCalibrator

__all__ = ["AutoCalibrator"]
