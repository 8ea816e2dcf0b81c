histogram:
  _target_: calib.HistogramBinning
