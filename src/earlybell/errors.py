"""The one error that users are meant to see."""

from collections.abc import Collection


class InputError(ValueError):
    """Input that the user must fix. The message names the place, the cause and the remedy."""


def refuse_unknown_method(method: str | None, methods: Collection[str]) -> None:
    if method not in (None, *methods):
        raise InputError(f"--method {method} is not a method. Choose from {', '.join(methods)}.")


def refuse_bad_seed(seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise InputError(f"--seed {seed} is out of range. Give a whole number from 0 to 2 billion.")
