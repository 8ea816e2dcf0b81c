peer_probcal_bbq:
  _target_: probcal.BBQCalibrator
