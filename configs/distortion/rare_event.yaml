# About 3% events, and overconfident.
rare_event:
  _target_: calib.Design
  risks: {name: logit_normal, mean: -4.0, sd: 1.0}
  reported: {name: logistic, slope: 1.6}
