"""The sets of sections, edges or firms whose joint failure costs most."""
