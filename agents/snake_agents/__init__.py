"""What plays the snake games: baseline agents, evaluation and training."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `snake --help` needs neither Numba nor torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
