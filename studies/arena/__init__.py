"""A leaderboard of calibrators over many known truths."""

from studies.arena.study import Arena

__all__ = ["Arena"]
