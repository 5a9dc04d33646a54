"""The clock, the step, state, convergence and checkpoints."""
