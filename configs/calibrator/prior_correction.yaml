prior_correction:
  _target_: calib.PriorCorrection
