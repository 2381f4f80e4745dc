"""What an agent is, and how it shows its thoughts."""
