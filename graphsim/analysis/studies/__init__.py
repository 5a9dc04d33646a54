"""Hazards, comparisons and ensembles: many runs of one model."""
