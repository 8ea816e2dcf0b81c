peer_probcal_spline:
  _target_: probcal.SplineCalibrator
