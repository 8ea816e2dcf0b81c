centered_isotonic:
  _target_: calib.CenteredIsotonicCalibrator
