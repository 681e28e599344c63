"""The stages of `ec faults check`, on readings as they come."""
