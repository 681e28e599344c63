"""Holding each sensor to its rules: from its own rows and the scene's cues to checks."""
