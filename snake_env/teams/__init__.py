"""The players in some seats of a batch, as one flat batch of rows."""
