"""OpenStreetMap's roads and railways, from an extract or from a layer that carries its tags."""
