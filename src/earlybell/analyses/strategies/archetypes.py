"""Learning the archetypes of each kind of activity, naming them, and giving sequences to them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl
from msgspec.structs import replace as changed

from earlybell.analyses.strategies.clustering import Clustering, Settings, cluster
from earlybell.analyses.strategies.describing import describe
from earlybell.analyses.strategies.model import Activity, Archetype, StrategiesModel
from earlybell.analyses.strategies.naming import Usual
from earlybell.analyses.strategies.profiles import distances_to_centres, sort
from earlybell.analyses.strategies.rarities import RARE, masked
from earlybell.errors import InputError
from earlybell.progress import track
from earlybell.words import counted, listing

FEWEST_SEQUENCES = 10
LONGEST_EXAMPLE = 60


def by_activity(sequences: pl.DataFrame) -> dict[str, pl.DataFrame]:
    parts = sequences.partition_by("activity", as_dict=True)
    return {str(kind): parts[kind,] for (kind,) in sorted(parts)}


def clustered(sequences: pl.Series, settings: Settings) -> Clustering:
    """A kind of activity that has hardly any sequences is one archetype."""
    is_scarce = len(sequences) < FEWEST_SEQUENCES
    return cluster(sequences, replace(settings, archetypes=1) if is_scarce else settings)


def learn_activities(sequences: pl.DataFrame, settings: Settings) -> dict[str, Activity]:
    kinds = by_activity(sequences)
    return {
        kind: _activity(own["actions"], settings, f"{kind}: " * (len(kinds) > 1))
        for kind, own in track(kinds.items(), "Finding archetypes")
    }


def _activity(sequences: pl.Series, settings: Settings, prefix: str) -> Activity:
    found = clustered(sequences, settings)
    # Sorted, so that the order of the rows changes no name.
    sequences = masked(sequences, settings.rare)
    sequences = sequences.gather(sequences.list.join("\n").arg_sort())
    distances = distances_to_centres(found.sorter, sequences)
    labels, usual = distances.argmin(axis=1), Usual.of(sequences)
    numbers = [number for number, _ in Counter(labels.tolist()).most_common()]
    archetypes = []
    for number in numbers:
        own = sequences.filter(labels == number)
        name, patterns = describe(own, usual)
        # Long sequences lie nearest to a centre, since they have a little of everything.
        lengths = own.list.len().to_numpy()
        is_long = lengths > np.quantile(lengths, 0.6)
        is_masked = own.list.contains(RARE).to_numpy()
        unlike = distances[labels == number, number] + is_long + 4 * is_masked
        example = own[int(np.argmin(unlike))].to_list()
        label = prefix + name
        archetypes.append(Archetype(label, patterns, example[:LONGEST_EXAMPLE], len(example)))
    sorter = changed(found.sorter, centres=[found.sorter.centres[number] for number in numbers])
    sizes = found.distinct, found.clustered, found.clusters
    return Activity(sorter, _told_apart(archetypes), *sizes, round(found.overlap, 3))


def _told_apart(archetypes: list[Archetype]) -> list[Archetype]:
    """Those with one label are told apart by their length, or failing that by a number."""
    for mark in ("about {0}", "{1}"):
        uses = Counter(each.label for each in archetypes)
        archetypes = [
            changed(each, label=f"{each.label} ({mark.format(counted(each.length, 'action'), n)})")
            if uses[each.label] > 1
            else each
            for n, each in enumerate(archetypes, start=1)
        ]
    return archetypes


def assigned(sequences: pl.DataFrame, model: StrategiesModel) -> pl.Series:
    """Each sequence's archetype by name. It has none in an activity that the model lacks."""
    names = np.full(sequences.height, None, object)
    for kind, own in by_activity(sequences.with_row_index()).items():
        if activity := model.activities.get(kind):
            known = np.array([model.name(each) for each in activity.archetypes], object)
            names[own["index"].to_numpy()] = known[sort(activity.sorter, own["actions"])]
    return pl.Series("archetype", names.tolist(), pl.String)


def renamed(model: StrategiesModel, names: Mapping[str, str | None]) -> StrategiesModel:
    """`names` has a new name for a label or a present name. An empty one changes nothing."""
    archetypes = [each for activity in model.activities.values() for each in activity.archetypes]
    labels = {known: each.label for each in archetypes for known in (model.name(each), each.label)}
    given = {old: new.strip() for old, new in names.items() if new and new.strip()}
    if unknown := [old for old in given if old not in labels]:
        raise InputError(
            f'--names: there is no archetype "{unknown[0]}". They are '
            f"{listing((f'“{each.label}”' for each in archetypes), 6)}. Give the same files and "
            "options as before, or the saved model with --model."
        )
    model = changed(model, names=model.names | {labels[old]: new for old, new in given.items()})
    name, uses = Counter(map(model.name, archetypes)).most_common(1)[0]
    if uses > 1:
        raise InputError(f'--names: {uses} archetypes would be called "{name}". Give each its own.')
    return model
