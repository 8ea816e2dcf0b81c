# @package _global_
defaults:
  - override /distortion: [identity, nearly_calibrated, slope, overconfident, shifted, stairs, steps, dip,
                           rare_event, few_levels, deep_saturated, long_tail]
  - override /calibrator: []

study:
  _target_: studies.yardsticks.YardsticksStudy
  test_n: [200, 1000]
  test_replicates: 2000
  # Each is a function of (scores, outcomes). Keys other than _target_, aims and outcomes_first are its arguments.
  estimators:
    ece_width_5: {_target_: calib.measures.binned_ece, aims: l1, bins: 5}
    ece_width_15: {_target_: calib.measures.binned_ece, aims: l1, bins: 15}
    ece_width_50: {_target_: calib.measures.binned_ece, aims: l1, bins: 50}
    ece_count_5: {_target_: calib.measures.binned_ece, aims: l1, strategy: count, bins: 5}
    ece_count_15: {_target_: calib.measures.binned_ece, aims: l1, strategy: count, bins: 15}
    ece_count_50: {_target_: calib.measures.binned_ece, aims: l1, strategy: count, bins: 50}
    l2_count_5: {_target_: calib.measures.binned_ece, aims: l2, strategy: count, norm: 2, bins: 5}
    l2_count_15: {_target_: calib.measures.binned_ece, aims: l2, strategy: count, norm: 2, bins: 15}
    l2_count_50: {_target_: calib.measures.binned_ece, aims: l2, strategy: count, norm: 2, bins: 50}
    debiased_5: {_target_: calib.measures.debiased_ece, aims: l2, bins: 5}
    debiased_15: {_target_: calib.measures.debiased_ece, aims: l2, bins: 15}
    debiased_50: {_target_: calib.measures.debiased_ece, aims: l2, bins: 50}
    adaptive: {_target_: calib.measures.adaptive_ece, aims: l2}
    sweep: {_target_: calib.measures.sweep_ece, aims: l2}
    root_mcb: {_target_: calib.measures.root_mcb, aims: l2}
    ici: {_target_: calib.measures.ici, aims: l1}
    smooth: {_target_: calib.measures.smooth_ece, aims: own}
  tests:
    max_abs_z: {_target_: calib.measures.max_abs_z}
    hosmer_lemeshow: {_target_: calib.measures.hosmer_lemeshow}
    spiegelhalter: {_target_: calib.measures.spiegelhalter}
    kolmogorov_smirnov: {_target_: calib.measures.kolmogorov_smirnov}
    kuiper: {_target_: calib.measures.kuiper}
    cox: {_target_: calib.measures.cox}
    omnibus: {_target_: calib.measures.omnibus}

n: [200, 1000, 5000, 25000]
replicates: 300
