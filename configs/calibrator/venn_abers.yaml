venn_abers:
  _target_: calib.VennAbersCalibrator
