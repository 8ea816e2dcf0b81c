# A raw CE of about 0.01.
nearly_calibrated:
  _target_: calib.Design
  scores: {name: beta, a: 2.0, b: 3.0}
  curve: {name: power, exponent: 1.035}
