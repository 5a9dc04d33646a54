"""The declared schema of model files and scenarios."""
