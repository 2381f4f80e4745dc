"""TankPursuit: a tank chases mice."""
