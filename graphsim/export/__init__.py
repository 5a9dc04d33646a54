"""GeoJSON, tables and pictures."""
