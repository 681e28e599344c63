"""Sensor faults and vital signs."""
