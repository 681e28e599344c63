"""The association-rule method of ElHady et al. (2020), kept as the baseline."""
