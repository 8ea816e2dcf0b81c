# Deep-net confidence, after Roelofs et al. A quarter of the scores are exactly 1.
deep_saturated:
  _target_: calib.Design
  scores: {name: beta, a: 2.77, b: 0.04}
  curve: {name: logistic, shift: -0.88, slope: 0.49}
