# Every built-in calibrator.
defaults:
  - streaming_isotonic
  - nearly_isotonic
  - isotonic
  - platt
  - temperature
  - histogram
  - scaling_binning
  - beta
  - quadratic
  - spline
  - centered_isotonic
  - nearly_isotonic_converged
  - venn_abers
  - prior_correction
  - online_platt
  - auto
