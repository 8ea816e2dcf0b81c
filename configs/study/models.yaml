# @package _global_
defaults:
  - override /distortion: []
  - override /calibrator: [temperature, platt, beta, spline, isotonic]

study:
  _target_: studies.trained.models.ModelsStudy
  truths:  # settings of studies.trained.training.Features
    linear: {intercept: -1.0}
    interacting: {intercept: -1.0, interaction: 1.0}
  models:  # keys other than _target_ and claim are the model's arguments
    logistic:
      {claim: near_calibrated, _target_: sklearn.linear_model.LogisticRegression, solver: newton-cholesky, tol: 1.0e-10}
    regularised:
      {claim: pulled_to_the_middle, _target_: sklearn.linear_model.LogisticRegression, solver: newton-cholesky,
       tol: 1.0e-10, C: 0.001}
    boosting:
      {claim: overconfident, _target_: sklearn.ensemble.HistGradientBoostingClassifier, early_stopping: false}
    boosting_stopped:
      {claim: overconfident, _target_: sklearn.ensemble.HistGradientBoostingClassifier, early_stopping: true}
    naive_bayes:
      {claim: wildly_overconfident, _target_: sklearn.naive_bayes.GaussianNB}
    svm:
      {claim: not_a_probability, _target_: sklearn.svm.LinearSVC, dual: false, tol: 1.0e-10}

n: 2000  # rows for the model, and as many again for its calibrator
replicates: 40
