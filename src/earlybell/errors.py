"""The one error that users are meant to see."""


class InputError(ValueError):
    """Input that the user must fix. The message names the place, the cause and the remedy."""


def refuse_bad_seed(seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise InputError(f"--seed {seed} is out of range. Give a whole number from 0 to 2 billion.")
