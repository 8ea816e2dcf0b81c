scaling_binning:
  _target_: calib.ScalingBinning
