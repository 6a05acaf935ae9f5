"""What the user asked for."""

from collections.abc import Mapping
from dataclasses import dataclass

from earlybell.errors import InputError, refuse_bad_seed
from earlybell.readers.options import Options

MOST_ARCHETYPES = 30


@dataclass(frozen=True)
class Request:
    options: Options
    audit: list[str]
    delimiters: list[str]
    archetypes: int | None
    pause: float | None
    week: int | None
    names: Mapping[str, str | None]
    seed: int

    @property
    def dividing(self) -> list[str] | None:
        """The delimiters. None leaves them to be found."""
        is_none = [name.casefold() for name in self.delimiters] == ["none"]
        return [] if is_none else self.delimiters or None

    def __post_init__(self) -> None:
        refuse_bad_seed(self.seed)
        if self.archetypes is not None and not 1 <= self.archetypes <= MOST_ARCHETYPES:
            raise InputError(
                f"--archetypes {self.archetypes} is out of range. Give 1 to {MOST_ARCHETYPES}."
            )
        if self.pause is not None and not 0 < self.pause < 1e6:
            raise InputError(f"--pause {self.pause:g} is out of range. Give minutes, such as 30.")
        if self.week is not None and not 1 <= self.week <= 520:
            raise InputError(f"--week {self.week} is out of range. Give a week from 1 up.")
