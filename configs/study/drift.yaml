# @package _global_
defaults:
  - override /distortion: [power]
  - override /calibrator: [streaming_isotonic, nearly_isotonic, online_platt, isotonic, platt]
study:
  _target_: studies.drift.DriftStudy
  drifts: [steady, abrupt, gradual, periodic]
  batches: 48
  shift: 0.8      # the truth's logit moves to slope * logit + shift
  slope: 0.7
  window: 4000    # rows
  recovery: 0.25  # recovered: CE below this share of the distance that the truth moved
  bind: false     # true: the gates bind on every design and setting
n: 24000
replicates: 50
