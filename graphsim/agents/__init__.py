"""Firms, households and countries: calibration and behaviour."""
