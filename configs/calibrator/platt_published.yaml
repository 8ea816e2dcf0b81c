platt:
  _target_: calib.PlattScaling
  penalty: 1.0
