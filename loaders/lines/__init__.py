"""The line layers of a transport network."""
