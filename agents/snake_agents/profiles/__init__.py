"""What is known of each game, such as its agents and recipes, and the table of algorithms."""
