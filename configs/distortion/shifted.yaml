# logit q = logit p + 0.8.
shifted:
  _target_: calib.Design
  risks: {name: logit_normal, mean: 0.0, sd: 2.0}
  reported: {name: logistic, shift: 0.8}
