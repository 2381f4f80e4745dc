"""A step's infos, as the dict for each env that SB3 wants."""

import functools
from collections import UserList
from collections.abc import Iterator
from typing import Any

import numpy as np

_ZEROS = {"b": False, "i": 0, "f": 0.0}
Info = dict[str, Any]


def as_dicts(columns: dict[str, np.ndarray], common: Info) -> list[Info]:
    """A dict for each row of the columns. Most entries are zero, so it copies a template."""
    template = {key: _ZEROS[array.dtype.kind] for key, array in columns.items()} | common
    infos = list(map(dict.copy, [template] * len(next(iter(columns.values())))))
    for key, array in columns.items():
        indices = array.nonzero()[0]
        for index, value in zip(indices.tolist(), array[indices].tolist(), strict=True):
            infos[index][key] = value
    return infos


class LazyInfos(UserList[Info]):
    """`as_dicts`, but a dict is made only when it is read. Making all takes longer than a step."""

    def __init__(self, columns: dict[str, np.ndarray], common: Info) -> None:
        self._columns = {key: array.copy() for key, array in columns.items()}
        self._common, self._count = common, len(next(iter(columns.values())))
        self._made: dict[int, Info] = {}

    @functools.cached_property
    def data(self) -> list[Info]:  # type: ignore[override]
        infos = as_dicts(self._columns, self._common)
        for index, info in self._made.items():
            infos[index] = info
        return infos

    def __getitem__(self, index: Any) -> Any:
        if "data" in vars(self) or isinstance(index, slice):
            return self.data[index]
        index = range(self._count)[index]
        if index not in self._made:
            own = {key: array.item(index) for key, array in self._columns.items()}
            self._made[index] = own | self._common
        return self._made[index]

    def __len__(self) -> int:
        return len(self.data) if "data" in vars(self) else self._count

    def __iter__(self) -> Iterator[Info]:
        return iter(self.data)

    def __add__(self, other: Any) -> Any:
        return [*self, *other]

    def __radd__(self, other: Any) -> Any:
        return [*other, *self]

    def copy(self) -> Any:
        return self.data.copy()

    __copy__ = copy
