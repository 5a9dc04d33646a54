"""Table files as frames and grids. Nothing here knows what a column means."""
