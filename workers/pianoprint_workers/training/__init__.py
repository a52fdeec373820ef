"""Fitting networks to a packed corpus. Needs torch and NumPy only, so it runs on a bare GPU machine."""
