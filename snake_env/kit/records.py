"""NumPy records, which hold the plain numbers of a board."""

from typing import cast

import numpy as np
from numpy.typing import DTypeLike


def new_records(count: int, dtype: DTypeLike) -> np.record:
    """A zeroed record for each board, typed as the single record that a kernel sees."""
    return cast(np.record, np.zeros(count, dtype))
