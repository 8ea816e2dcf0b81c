peer_betacal:
  _target_: betacal.BetaCalibration
