peer_scaling_binning:
  _target_: calibration.PlattBinnerCalibrator
  num_calibration: 0  # required, but not used
  num_bins: 15
