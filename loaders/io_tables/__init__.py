"""Input-output tables, from their published layouts to balanced accounts."""
