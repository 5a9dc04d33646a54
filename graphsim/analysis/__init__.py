"""Many runs and what they mean: criticality, ensembles, hazards, comparisons and explanations."""
