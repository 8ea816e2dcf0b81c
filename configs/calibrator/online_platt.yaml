online_platt:
  _target_: calib.OnlinePlattScaling
