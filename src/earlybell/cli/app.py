"""The program, and what makes a function one of its commands."""

import inspect
from collections.abc import Callable
from functools import wraps
from inspect import Parameter
from typing import Any

import typer

from earlybell.cli.options import READING
from earlybell.cli.terminal import show_error
from earlybell.errors import InputError

BAD_INPUT, SOME_COURSES_FAILED = 2, 3

Command = Callable[..., None]

app = typer.Typer(
    help="From a learning platform's export to this week's list of students to contact.",
    no_args_is_help=True,
    add_completion=False,
    # A traceback with local variables would print student records.
    pretty_exceptions_enable=False,
)


def command(example: str) -> Callable[[Command], Command]:
    """Bad input ends in one message, and `**reading` stands for all the reading options."""

    def register(function: Command) -> Command:
        @wraps(function)
        def run(**given: Any) -> None:
            try:
                function(**given)
            except InputError as error:
                show_error(str(error))
                raise typer.Exit(BAD_INPUT) from None

        parameters = dict(inspect.signature(function).parameters)
        if parameters.pop("reading", None):
            parameters |= {
                name: Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option)
                for name, option in READING.items()
                if name not in parameters
            }
        # Typer takes a command's options from its signature.
        vars(run)["__signature__"] = inspect.Signature(list(parameters.values()))
        return app.command(epilog=f"Example: {example}")(run)

    return register
