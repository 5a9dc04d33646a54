"""The causal chains behind the loss of a run."""
