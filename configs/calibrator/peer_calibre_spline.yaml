peer_calibre_spline:
  _target_: calibre.SplineCalibrator
