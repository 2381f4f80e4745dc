"""Users' own code as files that can be kept in a run, or sent to another machine."""

import ast
import contextlib
import inspect
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import cloudpickle

from snake_env.engine.checks import BadValue
from snake_env.engine.sources import split_reference


def files_of(path: Path) -> dict[str, bytes]:
    """A file, and those beside it that it imports, by their paths from its folder."""
    files, waiting = {}, [path]
    for file in waiting:
        name = file.relative_to(path.parent).as_posix()
        if name in files or not file.is_file():
            continue
        files[name] = file.read_bytes()
        for parts in _imports_in(files[name], file.relative_to(path.parent).parent.parts):
            for end in range(1, len(parts) + 1):
                stem = path.parent.joinpath(*parts[:end])
                waiting += [stem.with_suffix(".py"), stem / "__init__.py"]
    return files


def _imports_in(source: bytes, package: tuple[str, ...]) -> Iterator[list[str]]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError):  # it is named when the file is loaded
        return
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (it.name.split(".") for it in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            inner = node.module.split(".") if node.module else []
            yield from ([*start, *inner, it.name] for it in node.names)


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


def pack(thing: object) -> tuple[str, dict[str, bytes]]:
    """For a reference or an object: a reference from some folder, and the files to put there.

    What belongs to a package needs no files.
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
    files = {path.name: path.read_bytes()} if path.suffix == ".pkl" else files_of(path)
    return path.name + (f":{member}" if member else ""), files
