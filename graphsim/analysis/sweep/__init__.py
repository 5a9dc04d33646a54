"""The parts of a criticality sweep."""
