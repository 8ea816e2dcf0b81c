# @package _global_
defaults:
  - override /distortion:
      - catalogue
      - deep_log
      - deep_power
      - deep_saturated
      - dip
      - double_counted
      - few_levels
      - hump
      - identity
      - kink
      - label_noise
      - nearly_calibrated
      - none
      - overconfident
      - power
      - rare_event
      - rebalanced
      - root
      - rounded
      - shifted
      - slope
      - square
      - stairs
      - steps
      - underconfident
      - van_fleet
      - wave
  - override /calibrator: []
study:
  _target_: studies.advice.AdviceStudy
  series: 7  # of the random truths; the advice was tuned on series 101 to 103
  method_replicates: 100
  oracle_replicates: 10
  rows_replicates: 25
  target_replicates: 40
  rows_sizes: [300, 1500]
  alarm_sizes: [100, 1500]
n: [300, 1500, 10000]
replicates: 500
