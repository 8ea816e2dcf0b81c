"""Does `calib check` catch planted bugs, and leave harmless rewrites alone?"""

from studies.checker.study import CheckerStudy

__all__ = ["CheckerStudy"]
