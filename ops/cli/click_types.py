"""Click's classes, taught about settings."""

import difflib
from collections.abc import Iterator
from typing import Any

import click

from spotcrawl.services.settings.options import OPTIONS, Settings, flag_of
from spotcrawl.services.settings.parsers import SWITCH, Parser
from spotcrawl.services.settings.reading import settings_of_command
from spotcrawl.streams.errors import UsageError


class Parsed(click.ParamType):
    """A command's own argument, read by one of the options' parsers."""

    def __init__(self, parser: Parser) -> None:
        self.name = parser.metavar
        self._parser = parser

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        assert param
        source = param.opts[0] if isinstance(param, click.Option) else param.human_readable_name
        return self._parser.parse(value, source)


class CommandWithSettings(click.Command):
    """It takes every option, and its function gets them as one argument, `settings`.

    The help lists only the options of the services and commands that `reads` names.
    With `resumes`, it takes --same.
    """

    def __init__(
        self,
        *,
        reads: tuple[str, ...] = (),
        defaults: Settings | None = None,
        resumes: bool = False,
        **more: Any,
    ) -> None:
        super().__init__(**more)
        self._defaults = defaults or Settings()
        if resumes:
            same = click.Option(["--same"], is_flag=True, help="the last run's options as defaults")
            self.params.append(same)
        self.params += _flags(reads, self._defaults)
        self.short_help = (self.help or "").partition("\n")[0]
        self.epilog = "Settings can also be given as SPOTCRAWL_NAME, or in the --config file."

    def invoke(self, ctx: click.Context) -> Any:
        flags = {name: ctx.params.pop(name) for name in ("config", *OPTIONS)}
        same = ctx.params.pop("same", False)
        ctx.params["settings"] = settings_of_command(flags, self._defaults, same)
        return super().invoke(ctx)


class Commands(click.Group):
    command_class = CommandWithSettings

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # as they are declared, the everyday ones first

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name in self.commands:
            return self.commands[cmd_name]
        hint = "See `spotcrawl --help`."
        for close in difflib.get_close_matches(cmd_name, self.commands, 1):
            hint = f"Did you mean `spotcrawl {close}`?"
        raise UsageError(f'"{cmd_name}" is not a command. {hint}')


def _flags(reads: tuple[str, ...], defaults: Settings) -> Iterator[click.Option]:
    """They yield plain texts, which are parsed like those of the environment and the file."""
    yield click.Option(["--config"], metavar="FILE", help="a TOML file of settings")
    for name, option in OPTIONS.items():
        how: dict[str, Any] = {"help": option.help}
        how["hidden"] = bool(option.used_by) and set(reads).isdisjoint(option.used_by)
        if option.parser is SWITCH:
            how["flag_value"] = "true"
        else:
            how["metavar"] = option.parser.metavar
            how["multiple"] = option.is_repeatable
        if default := getattr(defaults, name):
            values = default if option.is_repeatable else [default]
            how["help"] += f" (default: {','.join(map(option.parser.show, values))})"
        yield click.Option([flag_of(name)], **how)
