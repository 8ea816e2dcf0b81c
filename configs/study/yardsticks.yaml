# @package _global_
defaults:
  - override /distortion: [identity, nearly_calibrated, slope, overconfident, shifted, stairs, steps, dip,
                           rare_event, few_levels, deep_saturated]
  - override /calibrator: []

study:
  _target_: studies.yardsticks.YardsticksStudy
  test_n: [200, 1000]
  test_replicates: 2000
  # Each is a function of (scores, outcomes). Keys other than target, aims and outcomes_first are its arguments.
  estimators:
    ece_width_5: {target: calib.measures.binned_ece, aims: l1, bins: 5}
    ece_width_15: {target: calib.measures.binned_ece, aims: l1, bins: 15}
    ece_width_50: {target: calib.measures.binned_ece, aims: l1, bins: 50}
    ece_count_5: {target: calib.measures.binned_ece, aims: l1, strategy: count, bins: 5}
    ece_count_15: {target: calib.measures.binned_ece, aims: l1, strategy: count, bins: 15}
    ece_count_50: {target: calib.measures.binned_ece, aims: l1, strategy: count, bins: 50}
    l2_count_5: {target: calib.measures.binned_ece, aims: l2, strategy: count, norm: 2, bins: 5}
    l2_count_15: {target: calib.measures.binned_ece, aims: l2, strategy: count, norm: 2, bins: 15}
    l2_count_50: {target: calib.measures.binned_ece, aims: l2, strategy: count, norm: 2, bins: 50}
    debiased_5: {target: calib.measures.debiased_ece, aims: l2, bins: 5}
    debiased_15: {target: calib.measures.debiased_ece, aims: l2, bins: 15}
    debiased_50: {target: calib.measures.debiased_ece, aims: l2, bins: 50}
    sweep: {target: calib.measures.sweep_ece, aims: l2}
    root_mcb: {target: calib.measures.root_mcb, aims: l2}
    ici: {target: calib.measures.ici, aims: l1}
    smooth: {target: calib.measures.smooth_ece, aims: own}
  tests:
    max_abs_z: {target: calib.measures.max_abs_z}
    hosmer_lemeshow: {target: calib.measures.hosmer_lemeshow}
    spiegelhalter: {target: calib.measures.spiegelhalter}
    kolmogorov_smirnov: {target: calib.measures.kolmogorov_smirnov}
    kuiper: {target: calib.measures.kuiper}
    cox: {target: calib.measures.cox}
    omnibus: {target: calib.measures.omnibus}

n: [200, 1000, 5000]
replicates: 300
