# A base rate of 1 in 25, with the odds multiplied by 24 as if trained on an even split.
rebalanced:
  _target_: calib.Design
  risks: {name: logit_normal, mean: -4.11248, sd: 1.5}
  reported: {name: logistic, shift: 3.178054}
