# @package _global_
defaults:
  - override /calibrator: [streaming_isotonic, nearly_isotonic, isotonic, platt_published, temperature_published]

study:
  _target_: studies.ce.CEStudy
  detector_replicates: 2000
  bind: false
  published: true
