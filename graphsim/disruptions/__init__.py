"""Selectors, effects and recovery."""
