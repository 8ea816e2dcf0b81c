platt:
  _target_: calib.PlattScaling
  penalty: 0.0
