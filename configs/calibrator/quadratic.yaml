quadratic:
  _target_: calib.QuadraticCalibrator
