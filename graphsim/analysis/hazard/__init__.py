"""What the maps of a hazard do to a model, and where the risk lies."""
