"""What the user asked of `behaviour`, checked."""

from dataclasses import dataclass, field

from earlybell.analyses.behaviour.model import METHODS, BehaviourModel
from earlybell.errors import InputError, refuse_bad_seed, refuse_unknown_method
from earlybell.readers.options import Options
from earlybell.readers.sheet import match
from earlybell.words import listing

CLIP_SECONDS, IDLE_SECONDS = 20.0, 5.0
SHORTEST, LONGEST = 0.1, 86_400


@dataclass(frozen=True)
class Request:
    options: Options
    label: str | None = None
    method: str | None = None
    use: list[str] = field(default_factory=list)
    audit: list[str] = field(default_factory=list)
    clip_seconds: float | None = None
    idle_seconds: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        refuse_unknown_method(self.method, METHODS)
        refuse_bad_seed(self.seed)
        given = {"--clip-seconds": self.clip_seconds, "--idle-seconds": self.idle_seconds}
        for option, seconds in given.items():
            if seconds is not None and not SHORTEST <= seconds <= LONGEST:
                raise InputError(
                    f"{option} {seconds:g} is out of range. Give {SHORTEST} to {LONGEST:,} seconds."
                )
        for name in self.use:
            if match(name, [*self.audit, *self.options.ignore]):
                raise InputError(f'--use: "{name}" is also ignored or audited. Choose one.')

    @property
    def chosen_method(self) -> str:
        return self.method or METHODS[0]

    @property
    def seconds_of_a_clip(self) -> float:
        return float(self.clip_seconds or CLIP_SECONDS)

    @property
    def seconds_to_idle(self) -> float:
        return float(self.idle_seconds or IDLE_SECONDS)

    def refuse_to_change(self, model: BehaviourModel) -> None:
        recipe = model.recipe
        used = [name for own in (recipe.of_log, recipe.of_clips) if own for name in own.names]
        conflicts = {
            "--label": self.label not in (None, model.rule),
            "--method": self.method not in (None, model.method),
            "--use": any(match(name, model.left_out) for name in self.use),
            "--ignore": any(match(name, used) for name in self.options.ignore),
            "--audit": any(match(name, used) for name in self.audit),
            "--clip-seconds": self.clip_seconds not in (None, recipe.clip_seconds),
            "--idle-seconds": self.idle_seconds not in (None, recipe.idle_seconds),
        }
        if options := [option for option, conflict in conflicts.items() if conflict]:
            raise InputError(
                f"{listing(options)} cannot change a saved detector. Leave that out, or learn "
                "again from the coded clips."
            )
