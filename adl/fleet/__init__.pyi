from .run import assess_fleet as assess_fleet
