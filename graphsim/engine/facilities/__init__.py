"""Facilities that stand on the network of a run."""
