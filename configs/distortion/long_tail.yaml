# As in fraud: nearly all scores are close to 0, and the few high ones are too high.
long_tail:
  _target_: calib.Design
  scores: {name: logit_normal, mean: -7.0, sd: 3.0}
  curve: {name: logistic, slope: 0.75, shift: -1.5}
