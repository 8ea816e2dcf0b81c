streaming_isotonic:
  _target_: calib.StreamingIsotonicCalibrator
  batch_size: 500
  buckets: 50
  blend: 0.3
