"""The works that make the best use of a budget against a hazard."""
