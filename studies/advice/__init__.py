"""Does `calib advise` give right advice, and does `calib diagnose` raise false alarms?"""

from studies.advice.study import AdviceStudy

__all__ = ["AdviceStudy"]
