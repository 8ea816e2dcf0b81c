# @package _global_
# It uses the designs and sizes of `calib check`, and calibrators of its own.
defaults:
  - override /distortion: []
  - override /calibrator: []

study:
  _target_: studies.checker.CheckerStudy
  change_trials: 6

replicates: 100  # trials of the two promised rates
