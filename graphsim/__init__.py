"""Supply-chain disruption simulator."""
