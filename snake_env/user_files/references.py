"""Users' own code, named as "file.py", "file.py:name" or "package.module:name"."""

import builtins
import contextlib
import functools
import hashlib
import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import operator
import re
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from os.path import expanduser  # unlike Path's, it leaves ~name alone if there is no such user
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from snake_env.support.checks import BadValue
from snake_env.user_files.opened_files import LOAD_EVENT
from snake_env.user_files.stored_pickles import load_pickle

_FILE = re.compile(r"(.+\.py)(?::([\w.]+))?", re.IGNORECASE)
_MODULE = re.compile(r"([A-Za-z_][\w.]*):([A-Za-z_][\w.]*)")
#: What was written in a notebook or a script has no file that could be imported.
_PICKLE = re.compile(r".+\.py(\d)(\d+)\.pkl")
_PREFIX = "snake_user_"
_importing = threading.RLock()


class _FreshLoader(importlib.machinery.SourceFileLoader):
    """Runs a user's file, whose helpers are in `folder`."""

    def __init__(self, fullname: str, path: str, folder: Path) -> None:
        super().__init__(fullname, path)
        self._folder = folder

    def get_code(self, fullname: str) -> CodeType:
        """Python's own cache misses an edit that keeps a file's size and its second."""
        sys.audit(LOAD_EVENT, self.path)
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": _importer_in(self._folder)}
        super().exec_module(module)


def _importer_in(folder: Path) -> Callable[..., ModuleType]:
    """An `__import__` with which a function finds its helpers, whenever it is called."""
    helpers: dict[tuple[str, ...], ModuleType] = {}

    def import_module(
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        key, arguments = (name, *(fromlist or ())), (name, globals, locals, fromlist, level)
        if level or key not in helpers:
            try:
                return builtins.__import__(*arguments)
            except ModuleNotFoundError as error:
                if level or error.name != name.partition(".")[0]:
                    raise
                if not importlib.machinery.PathFinder.find_spec(error.name, [str(folder)]):
                    raise
            with _helpers_in(folder):
                helpers[key] = builtins.__import__(*arguments)
        return helpers[key]

    return import_module


def is_reference(text: object) -> bool:
    patterns = (_FILE, _MODULE, _PICKLE)
    return isinstance(text, str) and any(pattern.fullmatch(text) for pattern in patterns)


def split_reference(reference: str) -> tuple[Path | None, str | None]:
    """The file that it names, if any, and the name within that file or module."""
    if found := _FILE.fullmatch(reference):
        return Path(expanduser(found[1])), found[2]  # noqa: PTH111
    if _PICKLE.fullmatch(reference):
        return Path(reference), None
    return None, reference.partition(":")[2]


def load_reference(reference: str) -> Any:
    """What it names, or with no name, the module. A file and its helpers are run anew each time."""
    path, name = split_reference(reference)
    if path and not path.is_file():
        raise BadValue(f"there is no file {path}")
    if path and (found := _PICKLE.fullmatch(reference)):
        if (version := tuple(map(int, found.groups()))) != sys.version_info[:2]:
            raise BadValue("{} needs Python {}.{}".format(path, *version))
        return load_pickle(path.read_bytes())
    module = _run_file(path.resolve()) if path else _import(reference.partition(":")[0])
    try:
        return operator.attrgetter(name)(module) if name else module
    except AttributeError:
        raise BadValue(f"{path or module.__name__} has no {name}") from None


def _import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise BadValue(f"there is no module {name}") from None


def _run_file(path: Path) -> ModuleType:
    name = _PREFIX + hashlib.sha256(bytes(path)).hexdigest()[:12]
    loader = _FreshLoader(name, str(path), path.parent)
    spec: Any = importlib.util.spec_from_file_location(name, path, loader=loader)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    cloudpickle.register_pickle_by_value(module)  # no other process could import it by this name
    with helpers_beside(path):
        loader.exec_module(module)
    return module


class _Beside(importlib.abc.MetaPathFinder):
    def __init__(self, folder: Path) -> None:
        self.folder, self.found = folder, set[str]()

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> Any:
        if "." in fullname and fullname.partition(".")[0] not in self.found:
            return None
        loader: Any = functools.partial(_FreshLoader, folder=self.folder)
        loaders = (loader, importlib.machinery.SOURCE_SUFFIXES)
        for folder in path or [str(self.folder)]:
            spec = importlib.machinery.FileFinder(folder, loaders).find_spec(fullname)
            if spec and (path or self._owns(fullname, spec)):
                self.found.add(fullname)
                return spec
        return None

    def _owns(self, name: str, spec: importlib.machinery.ModuleSpec) -> bool:
        """Another student's `random.py` or `torch.py` must not take the place of the library."""
        finders = (finder for finder in sys.meta_path if not isinstance(finder, _Beside))
        others = (finder.find_spec(name, None) for finder in finders)
        installed = next(filter(None, others), None)
        return installed is None or installed.origin == spec.origin


def helpers_beside(path: Path) -> contextlib.AbstractContextManager[set[str]]:
    """Lets code import the files beside `path`, and then forgets them. Yields their names.

    So two folders can each have a `helper.py`, and an edit to one takes effect.
    """
    return _helpers_in(path.resolve().parent)


@contextlib.contextmanager
def _helpers_in(folder: Path) -> Iterator[set[str]]:
    finder = _Beside(folder)
    with _importing:
        sys.meta_path.insert(0, finder)
        try:
            yield finder.found
        finally:
            sys.meta_path.remove(finder)
            for name in finder.found:
                sys.modules.pop(name, None)
