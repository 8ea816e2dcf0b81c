# Evidence counted several times, as by naive Bayes. Some scores round to exactly 1.
double_counted:
  _target_: calib.Design
  risks: {name: logit_normal, mean: -0.5, sd: 1.3}
  reported: {name: logistic, slope: 3.0, cubic: 0.5}
