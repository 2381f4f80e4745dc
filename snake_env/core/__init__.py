"""What all games share: the compiled loop, the batch and the adapters."""
