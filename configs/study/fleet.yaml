# @package _global_
defaults:
  - override /distortion: [van_fleet]
  - override /calibrator: [platt, isotonic]

study:
  _target_: studies.fleet.FleetStudy
  false_alarm_cost: 100.0  # of replacing a battery that would have lasted
  miss_cost: 400.0         # of leaving one that fails

n: 8000
replicates: 500
