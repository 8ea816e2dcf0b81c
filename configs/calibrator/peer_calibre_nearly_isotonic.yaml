peer_calibre_nearly_isotonic:
  _target_: calibre.NearlyIsotonicCalibrator
