"""Refuses an option that is given twice, of which the parser would silently keep the last."""

from typing import Any

from typer.core import TyperGroup, TyperOption

from snake_env.support.checks import BadValue


class NoRepeats(TyperGroup):
    # Typer's context and command are Click's or its own, by version, so they are left untyped.
    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            lenient = command.context_class(command, ctx, name, resilient_parsing=True)
            given = command.make_parser(lenient).parse_args(list(rest))[2]
            for option in given:
                takes_one = isinstance(option, TyperOption) and not (
                    option.multiple or option.is_flag or option.count
                )
                if takes_one and given.count(option) > 1:
                    raise BadValue(f"{option.opts[0]} is given twice, and {name} takes only one")
        return name, command, rest
