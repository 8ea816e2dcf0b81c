nearly_isotonic:
  _target_: calib.NearlyIsotonicCalibrator
  batch_size: 500
  buckets: 50
  blend: 0.3
  penalty: 1.0
  steps: 100
  step_size: 0.01
