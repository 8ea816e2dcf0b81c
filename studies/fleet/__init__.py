"""The van fleet: what miscalibration costs in spare parts and in decisions."""

from studies.fleet.study import FleetStudy

__all__ = ["FleetStudy"]
