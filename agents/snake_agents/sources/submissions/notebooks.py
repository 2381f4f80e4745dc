"""The agent in a Jupyter notebook, as a file of code.

That is the agent and all that it uses: imports, functions, classes, and the statements that set
its constants. Magics are left out, and so is any statement that plays or trains.
"""

import ast
import bisect
import itertools
import json
import re
import symtable
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec

from snake_agents.support.files import reading
from snake_env.support.checks import BadValue

#: Of a whole notebook, and of the code in it.
MOST_BYTES, MOST_CODE = 2**26, 2**18
_MOST_VISITS = 100_000
#: A statement plays if it calls one of these methods, or one of these functions of the package.
_PLAYING_METHODS = {"step", "learn", "act", "predict"}
_PLAYING_FUNCTIONS = set("evaluate watch record duel match tournament train resume sweep".split())  # noqa: SIM905
#: The cell magics whose body is the notebook's own Python.
_PYTHON_CELL = re.compile(r"\s*(?!\s|%%(?!(time|capture)\b))")
_MAGIC = re.compile(r"^([ \t]*)(%+\w|!(?!=)|\w+ *= *[%!]|pip install|\?|[\w.]+\?+$).*", re.M)
_DEFINITION = re.compile(r"^(?:def|class) +(\w+)|^(\w+) *=", re.M)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)
_IMPORTS = (ast.Import, ast.ImportFrom)


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


class Script(NamedTuple):
    """What is run of a notebook."""

    code: str
    #: The first line in `code` of each cell. Cells of text count too, as a reader would count.
    starts: list[int]
    #: A line for each statement that would have changed the agent, but plays.
    left_out: list[str]

    def place_of(self, line: int) -> str:
        cell = bisect.bisect(self.starts, line)
        return f"cell {cell}, line {line - self.starts[cell - 1] + 1}"


@dataclass(eq=False)
class _Statement:
    cell: int
    #: Its lines in the cell, from 0, and its tree. A cell that does not parse is one, with no tree.
    lines: range
    nodes: list[ast.stmt]
    #: The globals that it reads, binds and changes, and what it calls. For the definition of a
    #: function, the last two are what its body does.
    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)
    #: The globals that the functions in it read, whenever those are called.
    reads_later: set[str] = field(default_factory=set)

    def is_a(self, *kinds: type) -> bool:
        return bool(self.nodes) and isinstance(self.nodes[0], kinds)

    def replaces(self, name: str) -> bool:
        """Whether it is sure to bind the name, so that what came before no longer counts."""
        kinds = (ast.Assign, ast.With, *_IMPORTS, *_DEFINITIONS)
        return name in self.binds and (not self.nodes or self.is_a(*kinds))

    @property
    def is_agent(self) -> bool:
        methods = [node for top in self.nodes for node in getattr(top, "body", ())]
        names = {node.name for node in methods if isinstance(node, _FUNCTIONS)}
        return "act" in self.binds or (self.is_a(ast.ClassDef) and bool(names & {"act", "predict"}))


def script_of(name: str, content: bytes) -> Script:
    """Raises `BadValue` if the notebook `name` cannot be read. None of it is run."""
    if len(content) > MOST_BYTES:
        raise BadValue(f"{name} is over the limit of {MOST_BYTES >> 20} MiB; clear its outputs")
    with reading(Path(name), "a notebook"):
        cells = msgspec.convert(json.loads(content), _Notebook).cells  # outputs may hold NaN
    sources = ["".join(cell.source) if cell.cell_type == "code" else "" for cell in cells]
    if sum(map(len, sources)) + len(sources) > MOST_CODE:
        raise BadValue(f"{name} has more than the limit of {MOST_CODE:,} characters of code")
    with warnings.catch_warnings(action="ignore"):  # they are given when the code is loaded
        texts = [_without_magics(re.sub("\r\n?", "\n", source)).split("\n") for source in sources]
        statements = [found for cell, text in enumerate(texts) for found in _statements(cell, text)]
    kept, left_out = _needed(_with_own_options(statements))
    shown = {(statement.cell, line) for statement in kept for line in statement.lines}
    lines, starts = list[str](), []
    for cell, text in enumerate(texts):
        starts.append(len(lines) + 1)
        lines += [line if (cell, place) in shown else "" for place, line in enumerate(text)]
    return Script("\n".join(lines) + "\n", starts, left_out)


def _tree_of(code: str) -> ast.Module | None:
    try:
        symtable.symtable(code, "", "exec")
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _without_magics(source: str) -> str:
    if not _PYTHON_CELL.match(source):
        return ""
    if _tree_of(source):
        return source
    return _MAGIC.sub(r"\1pass", textwrap.dedent(source))


def _statements(cell: int, text: list[str]) -> list[_Statement]:
    """A cell's statements. Those that share a line count as one."""
    if (tree := _tree_of("\n".join(text))) is None:
        names = {"".join(found) for found in _DEFINITION.findall("\n".join(text))}
        return [_Statement(cell, range(len(text)), [], binds=names)]
    found: list[_Statement] = []
    for node in tree.body:
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
        nodes = [node]
        if found and first in found[-1].lines:
            first, nodes = found[-1].lines.start, found.pop().nodes
            nodes.append(node)
        found.append(_Statement(cell, range(first, node.end_lineno or 0), nodes))
    for statement in found:
        _note_names(statement, "\n".join(text[statement.lines.start : statement.lines.stop]))
    return found


def _note_names(statement: _Statement, code: str) -> None:
    scopes = [module := symtable.symtable(code, "", "exec")]
    for scope in scopes:
        scopes += scope.get_children()
        for symbol in scope.get_symbols():
            if scope is module or symbol.is_global():
                if symbol.is_referenced():
                    is_later = isinstance(scope, symtable.Function)
                    (statement.reads_later if is_later else statement.reads).add(symbol.get_name())
                if symbol.is_assigned() or symbol.is_imported():
                    written = statement.binds if scope is module else statement.changes
                    written.add(symbol.get_name())
    for node in (inner for top in statement.nodes for inner in ast.walk(top)):
        match node:
            case ast.Call(func=function):
                statement.calls.add(_dotted(function))
            case ast.For(target=own) | ast.withitem(optional_vars=ast.expr() as own):
                if not statement.is_a(*_DEFINITIONS):  # other statements may use the same name
                    statement.reads -= _names_in(own)
    if not statement.is_a(*_DEFINITIONS):
        statement.reads |= statement.reads_later
    statement.changes |= _changed_in(statement.nodes) & (statement.reads | statement.reads_later)


def _changed_in(nodes: Iterable[ast.stmt], fillers: Container[str] = ("shuffle",)) -> set[str]:
    """The names whose objects get an item or an attribute, or are told to do something.

    `fillers` are the functions that change their arguments.
    """
    changed = list[ast.expr]()
    for node in (inner for top in nodes for inner in ast.walk(top)):
        match node:
            case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                changed.append(node)
            case ast.Expr(value=ast.Call(func=function, args=arguments)):
                name = _dotted(function).rpartition(".")[2]
                if name in fillers:
                    changed += arguments
                # To save an untrained model would overwrite the one that was handed in.
                elif isinstance(function, ast.Attribute) and not name.startswith(("save", "dump")):
                    changed.append(function)
    return {_dotted(part).partition(".")[0] for part in changed}


def _names_in(node: ast.AST) -> set[str]:
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def _dotted(node: ast.expr) -> str:
    """As "env.unwrapped.step". Subscripts are dropped, and anything else begins with a dot."""
    parts = []
    while isinstance(node, ast.Attribute | ast.Subscript):
        parts += [node.attr] if isinstance(node, ast.Attribute) else []
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *parts[::-1]])


def _with_own_options(statements: list[_Statement]) -> list[_Statement]:
    """Without the `OPTIONS` of an earlier agent: those in an agent's cell are for that agent."""
    cells = [statement.cell for statement in statements if statement.is_agent]
    options = [statement for statement in statements if "OPTIONS" in statement.binds]
    own = [statement for statement in options if statement.cell in cells[-1:]]
    with_agents = set(cells)
    others = {statement for statement in options if own or statement.cell in with_agents}
    others.difference_update(own)
    return [statement for statement in statements if statement not in others]


def _needed(statements: list[_Statement]) -> tuple[set[_Statement], list[str]]:
    """The statements to run, and a line for each that is needed but plays."""
    playing, writers, end = _playing(statements), _writers(statements), len(statements)
    has_act = any("act" in statement.binds for statement in statements)
    roots = ["OPTIONS", "*", *(["act"] if has_act else sorted(_agent_classes(statements)))]
    # Each name with the place of the statement that needs its value.
    waiting = [(name, end) for name in roots]
    kept, left_out, seen = set[_Statement](), dict[_Statement, str](), set(waiting)
    visits = itertools.count()
    for name, needed_at in waiting:
        earlier = writers[name][: bisect.bisect_left(writers[name], needed_at)]
        for place in reversed(earlier):
            if (statement := statements[place]) in playing:
                left_out.setdefault(statement, name)
                continue
            kept.add(statement)
            wanted = set(itertools.product(statement.reads_later, (needed_at, end)))
            wanted = wanted.union((read, place) for read in statement.reads) - seen
            waiting += sorted(wanted)
            seen |= wanted
            if next(visits) > _MOST_VISITS:
                raise BadValue("a notebook this long cannot be taken apart; hand in a .py file")
            if statement.replaces(name):
                break
    return kept, [
        f"Cell {statement.cell + 1}, line {statement.lines.start + 1} sets {name}, which the agent "
        "uses, but it plays or trains and so was not run. Save what is learned in a file, and "
        "hand that in too."
        for statement, name in left_out.items()
    ]


def _agent_classes(statements: list[_Statement]) -> set[str]:
    """The classes with `act` or `predict`, and those that are derived from them."""
    names = set[str]()
    for statement in statements:
        bases = [base for node in statement.nodes for base in getattr(node, "bases", ())]
        if statement.is_agent or names.intersection(map(_dotted, bases)):
            names |= statement.binds
    return names


def _writers(statements: list[_Statement]) -> defaultdict[str, list[int]]:
    """By name, the places of the statements that bind or change it. "*" is always needed."""
    imported = {name for found in statements if found.is_a(*_IMPORTS) for name in found.binds}
    functions = {
        name: found for found in statements if found.is_a(*_FUNCTIONS) for name in found.binds
    }
    fillers = {
        node.name
        for node in (found.nodes[0] for found in functions.values())
        if isinstance(node, _FUNCTIONS)
        and _changed_in([node]) & {arg.arg for arg in node.args.args}
    }
    writers = defaultdict[str, list[int]](list)
    for place, statement in enumerate(statements):
        names = set(statement.binds)
        if not statement.is_a(*_DEFINITIONS):
            called = [functions[name] for name in statement.calls & functions.keys()]
            changes = statement.changes | _changed_in(statement.nodes, fillers) & statement.reads
            names |= changes.union(*(function.changes for function in called)) - imported
        if statement.calls & {"sys.path.append", "sys.path.insert"} or _imports_all(statement):
            names.add("*")
        for name in names:
            writers[name].append(place)
    return writers


def _imports_all(statement: _Statement) -> bool:
    return any(
        isinstance(node, ast.ImportFrom)
        and (node.module == "__future__" or node.names[0].name == "*")
        for node in statement.nodes
    )


def _playing(statements: list[_Statement]) -> set[_Statement]:
    """The statements that play when they run, themselves or through the notebook's functions."""
    callers = defaultdict[str, list[_Statement]](list)
    for statement in statements:
        for call in statement.calls:
            callers[call].append(statement)
    methods = (call for call in callers if call.partition(".")[2])
    waiting = ["act", *_package_calls(statements)]
    waiting += [call for call in methods if call.rpartition(".")[2] in _PLAYING_METHODS]
    playing = set[_Statement]()
    for call in waiting:
        for statement in callers.pop(call, ()):
            playing.add(statement)
            waiting += statement.binds if statement.is_a(*_FUNCTIONS) else ()
    return {statement for statement in playing if not statement.is_a(*_DEFINITIONS)}


def _package_calls(statements: list[_Statement]) -> Iterator[str]:
    """The names by which this notebook calls the package's functions that play."""
    for node in (inner for found in statements for top in found.nodes for inner in ast.walk(top)):
        for alias in node.names if isinstance(node, _IMPORTS) else ():
            if alias.name == "snake_agents":
                yield from (f"{alias.asname or alias.name}.{name}" for name in _PLAYING_FUNCTIONS)
            elif getattr(node, "module", None) == "snake_agents":
                if alias.name == "*":
                    yield from _PLAYING_FUNCTIONS
                elif alias.name in _PLAYING_FUNCTIONS:
                    yield alias.asname or alias.name
