"""Users' own code as files that can be kept in a run, or sent to another machine."""

import ast
import contextlib
import importlib.util
import inspect
import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import cloudpickle

from snake_env.support.checks import BadValue
from snake_env.user_files.opened_files import OpenedFiles
from snake_env.user_files.references import split_reference

#: The most bytes of data that may go with one file of code.
MAX_DATA = 64 * 2**20


def files_of(
    path: Path, opened: OpenedFiles | None = None, named: Iterable[Path] = ()
) -> dict[str, bytes]:
    """All that the code in `path` needs from its own folder, by paths from there. It runs nothing.

    That is the file, the `named` ones that its options refer to, the helpers that these import,
    and whatever `opened` has seen any of them read. Over `MAX_DATA` of that is refused.
    """
    path = path.resolve()
    folder, files, data_size = path.parent, dict[str, bytes](), 0
    # Each with the folder of its helpers.
    waiting = [(file, file.parent) for file in (path, *map(Path.resolve, named))]
    for file, home in waiting:
        if not file.is_relative_to(folder) or not file.is_file():
            continue
        if (name := file.relative_to(folder).as_posix()) in files:
            continue
        is_code = file.suffix.lower() == ".py"
        data_size += 0 if is_code else file.stat().st_size
        if data_size > MAX_DATA:
            raise BadValue(
                f"with {name}, {path} reads more than the {MAX_DATA >> 20} MiB from its folder "
                "that can be kept with it; keep such data in a folder outside that one"
            )
        files[name] = file.read_bytes()
        if is_code:
            needed = [*_helpers_of(files[name], file, home)]
            if opened:
                needed += sorted(read for read in opened.read_by([file]) if _is_own(read, folder))
            waiting += [(other, home) for other in needed]
    return files


def _is_own(file: Path, folder: Path) -> bool:
    """Whether the file is the user's: in `folder`, but in no cache, library or package of ours."""
    if not file.is_relative_to(folder):
        return False
    packages = [sys.modules[name] for name in ("snake_env", "snake_agents") if name in sys.modules]
    libraries = [sys.prefix, sys.base_prefix, *(package.__path__[0] for package in packages)]
    return not any(part.startswith(".") for part in file.relative_to(folder).parts) and not any(
        file.is_relative_to(library) and not folder.is_relative_to(library) for library in libraries
    )


def _helpers_of(source: bytes, file: Path, home: Path) -> Iterator[Path]:
    """The paths under `home` that its import statements could mean, in functions too."""
    package = file.parent.relative_to(home).parts if file.is_relative_to(home) else ()
    for parts in _imports_in(source, package):
        for end in range(1, len(parts) + 1):
            stem = home.joinpath(*parts[:end])
            yield from (stem.with_suffix(".py"), stem / "__init__.py")


def _imports_in(source: bytes, package: tuple[str, ...]) -> Iterator[list[str]]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):  # it is named when the file is loaded
        return
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            inner = node.module.split(".") if node.module else []
            yield from ([*start, *inner, alias.name] for alias in node.names)


def reference_to(thing: object) -> str | None:
    """How a function or a class can be loaded again; None if it has no file that could be run."""
    name, home = getattr(thing, "__qualname__", ""), getattr(thing, "__module__", "")
    module = sys.modules.get(home)
    if home == "__main__" or not name or getattr(module, name, None) is not thing:
        return None
    with contextlib.suppress(TypeError):  # a module with no file
        file = Path(inspect.getfile(module))  # type: ignore[arg-type]
        is_loose = "." not in home and file.name != "__init__.py"
        return f"{file if is_loose else home}:{name}"
    return None


def file_of(thing: object) -> Path | None:
    """The loose file of code that a reference names, or in which an object was written."""
    reference = os.fspath(thing) if isinstance(thing, str | os.PathLike) else reference_to(thing)
    path = split_reference(reference)[0] if reference else None
    return path if path and path.suffix != ".pkl" else None


def pack(
    thing: object, opened: OpenedFiles | None = None, named: Iterable[Path] = ()
) -> tuple[str, dict[str, bytes]]:
    """For a reference or an object: a reference from some folder, and the files to put there.

    What belongs to a package needs no files. `opened` and `named` are as for `files_of`.
    """
    reference = thing if isinstance(thing, str) else reference_to(thing)
    if reference is None:
        name = re.sub(r"\W", "", getattr(thing, "__name__", type(thing).__name__))
        file = "{}.py{}{}.pkl".format(name, *sys.version_info[:2])
        return file, {file: cloudpickle.dumps(thing)}
    path, member = split_reference(reference)
    if path is None:
        return reference, {}
    if not path.is_file():
        raise BadValue(f"there is no file {path}")
    if path.suffix == ".pkl":
        return path.name, {path.name: path.read_bytes()}
    return path.resolve().name + (f":{member}" if member else ""), files_of(path, opened, named)


def code_files(reference: str) -> dict[str, bytes]:
    """The file that a reference names with the helpers that it imports, or a module's package."""
    file = split_reference(reference)[0]
    return files_of(file) if file else package_files(reference.partition(":")[0])


def package_files(module: str) -> dict[str, bytes]:
    """The source of the whole package that a module is in. Finding it imports nothing."""
    spec = None
    with contextlib.suppress(ValueError):  # a script or a notebook
        spec = importlib.util.find_spec(module.partition(".")[0])
    if spec and spec.submodule_search_locations:
        folders = map(Path, spec.submodule_search_locations)
        found = ((folder, file) for folder in folders for file in folder.rglob("*.py"))
        return {file.relative_to(folder).as_posix(): file.read_bytes() for folder, file in found}
    return files_of(Path(spec.origin)) if spec and spec.origin else {}
