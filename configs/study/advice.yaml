# @package _global_
defaults:
  - override /distortion: catalogue
  - override /calibrator: []
study:
  _target_: studies.advice.AdviceStudy
  series: 8  # of the random truths; the advice was developed on series 7 and 101 to 103
  method_replicates: 100
  oracle_replicates: 10
  rows_replicates: 50
  target_replicates: 40
  rows_sizes: [300, 1500]
  alarm_sizes: [100, 1500]
n: [300, 1500, 10000]
replicates: 500
