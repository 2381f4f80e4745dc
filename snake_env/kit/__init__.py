"""What several games share: a spatial index, fuzzy logic and chasing."""
