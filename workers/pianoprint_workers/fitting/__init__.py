"""Fitting what needs no torch: linear weights, signatures, and the calibration."""
