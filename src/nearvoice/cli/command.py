"""Extensions to Typer: option groups, help sections, and rejection of inapplicable options."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, override

import typer
from typer.core import TyperCommand

from ..errors import InputError

# The first spelling of each option on the current command line, such as "--output".
_given_options: ContextVar[tuple[str, ...]] = ContextVar("given_options", default=())


class _Command(TyperCommand):
    @override
    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write one section per `rich_help_panel`. Typer needs Rich for that, a slow import."""
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                default_title = f"{parameter.param_type_name.title()}s"
                title = getattr(parameter, "rich_help_panel", None) or default_title
                sections.setdefault(title, []).append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)

    @override
    def invoke(self, ctx: Any) -> Any:
        given_options = tuple(
            parameter.opts[0]
            for parameter in self.params
            if parameter.param_type_name == "option"
            and ctx.get_parameter_source(parameter.name).name == "COMMANDLINE"
        )
        with _given_options.set(given_options):
            return super().invoke(ctx)


class _CommandGroup(typer.Typer):
    @override
    def command(self, name: str | None = None, **options: Any) -> Any:
        register = super().command(name, cls=_Command, **options)

        def decorate[F: Callable[..., Any]](function: F) -> F:
            register(_expand_option_groups(function))
            return function

        return decorate


def create_command_group(summary: str) -> typer.Typer:
    """Return a Typer application whose commands may take option groups.

    An option group is a dataclass whose fields are Typer parameters or further groups. A command
    declares a parameter of that type, with no default, and receives an instance.
    """
    return _CommandGroup(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def reject_options(*options: str, reason: str) -> None:
    """Raise `InputError` if the command line has any of `options`, even with its default value.

    Parameters
    ----------
    *options : str
        The first spelling of each option, such as "--output".
    reason : str
        Completes the message "--output has no effect ...", such as "with --list".
    """
    if rejected := [option for option in _given_options.get() if option in options]:
        verb = "has" if len(rejected) == 1 else "have"
        raise InputError(f"{', '.join(rejected)} {verb} no effect {reason}")


def reject_options_except(*allowed_options: str, reason: str) -> None:
    """Call `reject_options` for every option that is not in `allowed_options`."""
    reject_options(*set(_given_options.get()).difference(allowed_options), reason=reason)


def _expand_option_groups(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `function` so that its signature lists the fields of its option groups."""

    @functools.wraps(function)
    def wrapper(**values: Any) -> Any:
        return _call_with_groups(function, values)

    parameters = list(_flatten_parameters(function))
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def _flatten_parameters(function: Any) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            yield from _flatten_parameters(parameter.annotation)
        else:
            yield parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)


def _call_with_groups(function: Any, values: dict[str, Any]) -> Any:
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            arguments[name] = _call_with_groups(parameter.annotation, values)
        else:
            arguments[name] = values[name]
    return function(**arguments)
