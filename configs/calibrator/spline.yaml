spline:
  _target_: calib.SplineCalibrator
