"""The one error that users are meant to see."""


class InputError(ValueError):
    """Input that the user must fix. The message names the place, the cause and the remedy."""
