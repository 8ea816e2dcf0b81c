# Four distinct scores.
few_levels:
  _target_: calib.Design
  risks: {name: levels, values: [0.15, 0.35, 0.6, 0.85]}
  reported: {name: logistic, shift: 0.5}
