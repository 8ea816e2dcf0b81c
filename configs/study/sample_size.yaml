# @package _global_
defaults:
  - override /distortion: [slope, rare_event, few_levels, power, square, label_noise, deep_log, double_counted,
                           kink, stairs, steps, wave]
  - override /calibrator: [platt, isotonic]

study:
  _target_: studies.sample_size.SampleSizeStudy
  rule: 1000        # the crossover that the rule of thumb claims
  rates_from: 4000  # the least n used for the rates

n: [32, 63, 125, 250, 500, 1000, 2000, 4000, 8000, 16000, 32000, 64000, 128000, 256000]
replicates: 100
