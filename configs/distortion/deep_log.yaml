# Deep-net confidence, after Roelofs et al.: logit c = -0.77 - 0.8 ln(1 - q).
deep_log:
  _target_: calib.Design
  scores: {name: beta, a: 1.13, b: 0.2}
  curve: {name: beta, a: 0.0, b: 0.8, shift: -0.77}
