"""Estimators and tests of calibration, judged against known truth."""

from studies.yardsticks.study import YardsticksStudy

__all__ = ["YardsticksStudy"]
