peer_splinecalib:
  _target_: splinecalib.SplineCalib
