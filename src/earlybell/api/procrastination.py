"""Who puts work off, who is going to, and what would help."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from earlybell.analyses.procrastination.playbook import open_playbook, shipped
from earlybell.api.reading import Inputs, flattened
from earlybell.errors import InputError
from earlybell.modelfile import open_as
from earlybell.output import write_files
from earlybell.readers.options import Options, ReadOptions, as_list
from earlybell.readers.reading import read_tables
from earlybell.readers.sources import Source
from earlybell.report.procrastination.result import ProcrastinationResult
from earlybell.report.saving import Place
from earlybell.tables import Account

if TYPE_CHECKING:
    from earlybell.analyses.procrastination.model import ProcrastinationModel


def procrastination(
    *inputs: Inputs,
    profile: Source | None = None,
    week: int | None = None,
    cutoff: int | None = None,
    model: "Place | ProcrastinationResult | ProcrastinationModel | None" = None,
    actions: Place | None = None,
    use: Sequence[str] | str | None = None,
    audit: Sequence[str] | str | None = None,
    seed: int = 0,
    save: Place | None = None,
    out: Place | None = None,
    **options: Unpack[ReadOptions],
) -> ProcrastinationResult:
    """Each student's level of procrastination, the level to expect, and what to offer.

    `profile` is a table of enrolment and survey answers. `week` looks at the course as it stood
    then. `cutoff` is the week that predictions are made from, 0 being the profile alone. With
    `model` nothing is learned, and the profile may be all that there is. `actions` is an edited
    copy of the file that `procrastination_blanks` writes.
    """
    # Imported here so that writing the blanks need not wait for scikit-learn and Numba.
    from earlybell.analyses.procrastination import analysis
    from earlybell.analyses.procrastination.model import ProcrastinationModel
    from earlybell.analyses.procrastination.profile import open_profile, roster_of

    own = Account.of_paths(model, actions)
    if isinstance(model, str | PathLike):
        model = open_as(ProcrastinationModel, Path(model), "procrastination")
    given = replace(Options.of(options), use=as_list(use))
    request = analysis.Request(
        week=week,
        cutoff=cutoff,
        profile=None if profile is None else open_profile(profile, given, own),
        model=model.model if isinstance(model, ProcrastinationResult) else model,
        playbook=open_playbook(actions),
        options=given,
        audit=as_list(audit),
        seed=seed,
    )
    if sources := flattened(inputs):
        columns = request.profile.sheet.columns if request.profile else []
        reading = replace(given, use=request.audit, elsewhere=columns, passed_over=own.paths)
        tables = read_tables(sources, reading)
    elif request.profile and request.model:
        tables = read_tables([roster_of(request.profile)], Options())
        tables.account.files.clear()
    else:
        raise InputError(
            "procrastination needs the course's submissions and deadlines; or, for a class that "
            "has not begun, both --profile and --model."
        )
    tables = replace(tables, account=tables.account + own)
    result = ProcrastinationResult(analysis.analyse(tables, request))
    result.save(out, model=save)
    return result


def procrastination_blanks(folder: Place) -> list[Path]:
    """Write a blank `profile.csv` and Earlybell's `actions.ini`, and return those that were new.

    A file that is already there may have been filled in, and is left as it is.
    """
    wanted = [Path(folder, name) for name in ("profile.csv", "actions.ini")]
    new = [path for path in wanted if not path.exists()]
    write_files({path: shipped(path.name) for path in new})
    return new
