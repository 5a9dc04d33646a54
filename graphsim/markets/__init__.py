"""Rationing, spot clearing and prices."""
