beta:
  _target_: calib.BetaCalibrator
