"""The rules of the economy, one to a module. `engine/step.py` puts their phases in order."""
