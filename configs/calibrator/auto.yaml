auto:
  _target_: calib.AutoCalibrator
