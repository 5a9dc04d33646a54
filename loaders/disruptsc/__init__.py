"""Folders and parameter files in DisruptSC's layout."""
