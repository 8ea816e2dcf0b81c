"""How well calibrators follow a truth that moves."""

from studies.drift.study import DriftStudy

__all__ = ["DriftStudy"]
