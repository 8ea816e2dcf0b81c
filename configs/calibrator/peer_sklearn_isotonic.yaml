peer_sklearn_isotonic:
  _target_: sklearn.isotonic.IsotonicRegression
  out_of_bounds: clip
