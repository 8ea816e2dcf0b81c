peer_sklearn_platt:
  _target_: sklearn.linear_model.LogisticRegression
  _convention_: {input: logit_column}
