# Published: logit q = 0.5 logit p.
slope:
  _target_: calib.Design
  risks: {name: uniform, loc: 0.05, scale: 0.9}
  reported: {name: logistic, slope: 0.5}
