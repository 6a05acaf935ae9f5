"""Whether an x is a tick or a cross, which only the other signs in the sheet can tell."""

from earlybell.errors import InputError

# A sign that another outnumbers so many times is a slip of the hand.
STRAY = 10


def is_stray(count: int, beside: int) -> bool:
    return count * STRAY <= beside


def means_no(crosses: int, other_ticks: int, file: str, yes: str, no: str) -> bool:
    if is_stray(other_ticks, crosses):
        return False
    if other_ticks < crosses:
        raise unclear_cross(file, yes, no)
    return True


def unclear_cross(file: str, yes: str, no: str) -> InputError:
    return InputError(
        f'In {file}, an x could mean "{yes}" or "{no}". Replace each x with one of those words.'
    )
