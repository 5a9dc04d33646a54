"""The built model, as frozen data."""
