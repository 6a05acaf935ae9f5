"""Which of the user's columns to make features from, and why the others are left out."""

import re
from dataclasses import dataclass, field, replace

import polars as pl

from earlybell.analyses.behaviour.copies import copy_in, kappa_of_a_copy
from earlybell.analyses.behaviour.encoding import with_plain_signs
from earlybell.evaluation.leaks import COPY, Leak
from earlybell.features.clips import Columns
from earlybell.readers.clips.roles import OWN
from earlybell.readers.ordinary import headers
from earlybell.readers.ordinary.columns import as_text, holds_ids, refuse_huge, typed
from earlybell.readers.rules import Rule
from earlybell.readers.sheet import key
from earlybell.readers.values import NO, YES

MOST_VALUES, MOST_KINDS = 12, 20
# A value gets a feature if so many students have it, so that none points to one of them.
FEWEST_STUDENTS = 3
# A column that is empty in all uncoded rows, if there are so many, is the coders' own.
FEWEST_UNCODED = 20
AN_ID, A_CODER, A_ROW_NUMBER, A_COPY = "an id", "the coder", "a row number", "a copy of the label"
CODE = re.compile(
    r"(cf)?(behaviou?r|affect|label|cod(e|ing)|notes?$|comment|observ|rat(er|ing)|annotat)"
)
# Shorter ids, and smaller numbers, can be the same as answers and counts by chance.
SHORTEST_ID, SHORTEST_NUMERIC_ID = 2, 4
# So many steps do not all rise by chance.
FEWEST_STEPS = 20


@dataclass
class Chooser:
    """`labels` has the key, student and `positive` of each coded clip. `use` overrules a suspicion,
    but an id, the coder or a row number is never a predictor."""

    labels: pl.DataFrame
    rule: Rule
    barred: dict[str, str]
    use: set[str]
    # The header of the parts of the material, which are names even if they look like numbers.
    item: str | None
    left_out: dict[str, str] = field(default_factory=dict)
    leaks: list[Leak] = field(default_factory=list)
    # For the audit: each coded clip's value in the columns left out as ids, and as copies.
    ids: list[pl.Series] = field(default_factory=list)
    copies: list[pl.Series] = field(default_factory=list)

    def choose(self, rows: pl.DataFrame, source: str) -> Columns:
        """From the actions or the clips."""
        numbers, categories = [], {}
        is_uncoded = ~rows["key"].is_in(self.labels["key"].implode())
        for column in (name for name in rows.columns if name.startswith(OWN)):
            name = column.removeprefix(OWN)
            written = rows[column].alias(name)
            values = as_text(written) if name == self.item else typed(with_plain_signs(written))
            if why := self._why_not(values, rows, is_uncoded):
                self.left_out.setdefault(name, why)
            elif values.dtype == pl.String:
                categories[name] = common_values(values, rows["student"], MOST_VALUES)
            else:
                refuse_huge(values, source)
                numbers.append(name)
        return Columns(numbers, categories)

    def allows_kinds(self, actions: pl.DataFrame, name: str) -> bool:
        """Whether the kinds of action may be told apart by name."""
        kinds = as_text(actions["action"]).alias(name)
        why = self.barred.get(key(name))
        if not why and kinds.count() and self._is_copy(kinds, actions, None):
            why = A_COPY
        if why:
            self.left_out[name] = why
        return not why

    def _why_not(self, values: pl.Series, rows: pl.DataFrame, is_uncoded: pl.Series) -> str | None:
        name, is_wanted = values.name, key(values.name) in self.use
        if why := self.barred.get(key(name)):
            return why
        if values.drop_nulls().n_unique() <= 1 and not (values.count() and values.has_nulls()):
            return "the same throughout" if values.count() else "empty"
        if headers.is_protected(name) and not is_wanted:
            return "a protected attribute"
        if why := _as_id(values, rows, is_wanted):
            self.ids.append(self._of_coded_clips(values, rows)[0])
            return why
        if self._is_copy(values, rows, kappa_of_a_copy(values, self.rule)):
            return A_COPY
        if is_wanted:
            return None
        if is_uncoded.sum() >= FEWEST_UNCODED and not values.filter(is_uncoded).count():
            return "filled in only for coded clips"
        return _why_unfit(values)

    def _is_copy(self, values: pl.Series, rows: pl.DataFrame, least_kappa: float | None) -> bool:
        """A copy that the user wants is named, and kept. So is a column that only comes close."""
        summaries = self._of_coded_clips(values, rows)
        is_there = self.labels["key"].is_in(rows["key"].implode())
        labels = self.labels.filter(is_there)
        if labels["positive"].n_unique() < 2:
            return False
        leaks = ((copy_in(own.filter(is_there), labels, least_kappa), own) for own in summaries)
        found = [(leak, own) for leak, own in leaks if leak]
        if not found:
            return False
        leak, summary = max(found, key=lambda pair: pair[0].kind == COPY)
        is_dropped = leak.kind == COPY and key(values.name) not in self.use
        known = [own for own in self.leaks if own.column == values.name]
        if all(is_dropped and not own.left_out for own in known):
            self.leaks = [own for own in self.leaks if own not in known]
            self.leaks.append(replace(leak, left_out=is_dropped))
        self.copies += [summary] if is_dropped else []
        return is_dropped

    def _of_coded_clips(self, values: pl.Series, rows: pl.DataFrame) -> list[pl.Series]:
        """The column as one value for each coded clip, in each way that a feature would see it."""
        value = pl.col("value")
        ways = [value.mean(), value.max()]
        if values.dtype == pl.String:
            few = values.drop_nulls().unique().sort()
            few = few if len(few) <= MOST_VALUES else few.clear()
            ways = [value.first(ignore_nulls=True), *((value == each).mean() for each in few)]
        by_clip = (
            rows.select("key", value=values)
            .group_by("key")
            .agg(way.alias(str(number)) for number, way in enumerate(ways))
        )
        joined = self.labels.select("key").join(by_clip, "key", "left", maintain_order="left")
        return [own.alias(values.name) for own in joined.drop("key")]


def _as_id(values: pl.Series, rows: pl.DataFrame, is_wanted: bool) -> str | None:
    # Without its number, since what "Rater 2" gave is no predictor either.
    if headers.is_coder(headers.words_of(values.name)):
        return A_CODER
    if headers.is_row_number(values.name):
        return A_ROW_NUMBER
    if headers.is_id(values.name) or _names_people(values, rows["student"]):
        return AN_ID
    if is_wanted:
        return None
    rows = rows.select("student", "line", value=values)
    if values.dtype != pl.String and _counts_rows(rows, values.name):
        return A_ROW_NUMBER
    pairs = rows.drop("line").drop_nulls().unique(maintain_order=True)
    is_students_own = pairs["student"].is_unique().all()
    if is_students_own and values.dtype == pl.String and pairs["value"].is_unique().all():
        return AN_ID
    return (
        AN_ID
        if holds_ids(pairs["value"].alias(values.name) if is_students_own else values)
        else None
    )


def _names_people(values: pl.Series, students: pl.Series) -> bool:
    """Such as a partner or a teacher, whose names a saved detector would hold."""
    text, shortest = values.drop_nulls().unique(), SHORTEST_ID
    if values.dtype != pl.String:
        text, shortest = text.cast(pl.String).str.strip_suffix(".0"), SHORTEST_NUMERIC_ID
    elif headers.is_other_person(values.name) and not text.is_in([*YES, *NO]).all():
        return True
    is_student = text.is_in(as_text(students.unique()).implode())
    return 2 * (is_student & (text.str.len_chars() >= shortest)).sum() > len(text)


def _counts_rows(rows: pl.DataFrame, name: str) -> bool:
    """It goes up by one with a student's rows, or is whole numbers that rise down the file."""
    value = pl.col("value")
    steps = rows.select(value.diff().over("student")).to_series().drop_nulls()
    if len(steps) and (steps == 1).sum() > 0.9 * len(steps):
        return True
    if headers.is_measure(name) or not rows.select((value == value.round()).all()).item():
        return False
    steps = rows.drop_nulls("value").sort("line")["value"].diff().drop_nulls()
    # It starts again with each file.
    return len(steps) >= FEWEST_STEPS and max((steps > 0).sum(), (steps < 0).sum()) > 0.98 * len(
        steps
    )


def _why_unfit(values: pl.Series) -> str | None:
    if headers.is_moment(values.name):
        return "a time"
    is_text, has_many = values.dtype == pl.String, values.drop_nulls().n_unique() > MOST_VALUES
    if CODE.match(key(values.name)) and (is_text or not has_many):
        return "perhaps a coder's word"
    return "text with many values" if is_text and has_many else None


def common_values(values: pl.Series, students: pl.Series, most: int) -> list[str]:
    counts = (
        pl.DataFrame({"value": as_text(values), "student": students})
        .drop_nulls()
        .group_by("value")
        .agg(pl.len(), pl.n_unique("student"))
        .filter(pl.col("student") >= FEWEST_STUDENTS)
    )
    return counts.sort("len", "value", descending=[True, False])["value"].head(most).to_list()
