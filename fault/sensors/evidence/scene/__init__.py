"""What the sensors saw of one another: whose word counts, in whose company each fired, and what that triggers."""
