peer_probcal_enir:
  _target_: probcal.ENIRCalibrator
