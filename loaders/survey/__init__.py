"""A first model file, from a look at the files that a user has."""
