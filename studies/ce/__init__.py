"""The CE study: the table, its gates, the detector, the two contrasts and the binned-ECE demonstration."""

from studies.ce.study import CEStudy

__all__ = ["CEStudy"]
