"""The folder format that every model shares: its manifest, calibration and graphs."""
