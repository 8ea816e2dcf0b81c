isotonic:
  _target_: calib.IsotonicCalibrator
