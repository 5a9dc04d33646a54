"""The stored model and its graph database."""
