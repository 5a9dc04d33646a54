"""Declarative stock-and-flow agents."""
