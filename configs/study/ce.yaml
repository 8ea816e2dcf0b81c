# @package _global_
study:
  _target_: studies.ce.CEStudy
  detector_replicates: 300
  bind: false   # true: the every-replicate gates bind on every design and size
  measures: []  # exact measures to take besides CE
