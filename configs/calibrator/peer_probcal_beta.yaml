peer_probcal_beta:
  _target_: probcal.BetaCalibrator
