"""Holding a model against what was observed, and fitting it."""
