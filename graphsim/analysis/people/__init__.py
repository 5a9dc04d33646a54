"""What closed roads do to people: the trips that they make, and the places that they live in."""
