"""A home's fault monitor and daily Barthel scores, on readings as they come."""

from adl.live.monitor import HomeMonitor

__all__ = ["HomeMonitor"]
