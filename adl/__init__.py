"""Activities of daily living: activities, sensor selection, Barthel scores, reports, the simulated home."""
