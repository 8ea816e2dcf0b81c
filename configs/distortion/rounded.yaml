# Scores reported to one decimal, with 0 and 1 among them.
rounded:
  _target_: calib.Design
  risks: {name: logit_normal, mean: -0.5, sd: 1.5}
  reported: {name: logistic, slope: 1.4}
  decimals: 1
