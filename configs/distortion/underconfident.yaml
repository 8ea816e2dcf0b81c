# logit q = 0.6 logit p.
underconfident:
  _target_: calib.Design
  risks: {name: logit_normal, mean: 0.0, sd: 2.0}
  reported: {name: logistic, slope: 0.6}
