# logit q = 1.8 logit p.
overconfident:
  _target_: calib.Design
  risks: {name: logit_normal, mean: 0.0, sd: 2.0}
  reported: {name: logistic, slope: 1.8}
