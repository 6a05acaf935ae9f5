"""Answers in a student's profile that hint at why work is put off."""

import polars as pl

from earlybell.analyses.procrastination.playbook import Playbook
from earlybell.readers.ordinary.headers import words_of
from earlybell.readers.ordinary.surveys import STEPS
from earlybell.tables import ENROLMENT
from earlybell.words import figure

HIGH, LOW = ["yes", "x", *STEPS[3], *STEPS[4]], ["no", *STEPS[0], *STEPS[1]]
DIRECTIONS = {"yes": 1, "high": 1, "no": -1, "low": -1}
# Other words can turn a header's meaning: "No laptop", or "I struggle with time management".
HARMLESS = (
    "a able academic access an and at availability available computer connection desktop do has "
    "have home in internet is laptop learning level math mathematics maths mobile of online or "
    "overall own owns part per pc rating s scale school score skills student study the time to "
    "towards week year you your"
)
TURNING = {
    *("no", "not", "t", "never", "lack", "lacks", "without", "needs", "avoid", "avoids", "free"),
    *("poor", "low", "bad", "hard", "difficulty", "struggle", "struggles", "problems", "issues"),
    *("negative", "shared", "i", "my", "want", "wants"),
}
# On a scale, an answer is a sign if this share of the class is on its other side.
BEYOND = 0.7


def answer_signs(answers: pl.DataFrame, playbook: Playbook) -> pl.DataFrame:
    """Each student's signs, the starkest first, with `theme`, `evidence` and a `weight` up to 1."""
    nothing = pl.lit(None, pl.String)
    found = [answers.clear().select(*ENROLMENT, theme=nothing, evidence=nothing, weight=0.0)]
    for column, signs in columns_read(answers, playbook).items():
        rows = answers.select(*ENROLMENT, value=answers[column]).drop_nulls()
        for answer, theme in signs:
            shown = _showing(rows, answer)
            said = [_in_words(column, *row) for row in shown.select("value", "median").rows()]
            evidence = pl.Series(said, dtype=pl.String)
            found.append(
                shown.select(
                    *ENROLMENT, pl.lit(theme).alias("theme"), evidence.alias("evidence"), "weight"
                )
            )
    return pl.concat(found).sort("weight", descending=True, maintain_order=True)


def columns_read(answers: pl.DataFrame, playbook: Playbook) -> dict[str, list[tuple[str, str]]]:
    """The columns that any sign is about, each with the answers that count and their themes."""
    found = {
        column: {
            (answer, theme.name)
            for theme in playbook.themes.values()
            for words, answer in theme.answers
            if _is_about(column, words)
        }
        for column in answers.drop(ENROLMENT).columns
    }
    return {column: sorted(signs) for column, signs in found.items() if signs}


def _is_about(header: str, sign: str) -> bool:
    """It has the sign's words, and at most one more that could change what they mean."""
    own, wanted = words_of(header).split(), tuple(words_of(sign).split())
    has_all = all(any(word.startswith(start) for word in own) for start in wanted)
    others = {word for word in own if not word.startswith(wanted)} - {*HARMLESS.split()}
    return bool(wanted) and has_all and len(others) <= 1 and not others & TURNING


def _showing(rows: pl.DataFrame, answer: str) -> pl.DataFrame:
    """The rows with the sign. `median` is there only for a scale."""
    value, direction = pl.col("value"), DIRECTIONS.get(answer)
    is_text = rows["value"].dtype == pl.String
    median = pl.lit(None)
    if direction is None:
        as_written = value if is_text else value.cast(pl.String).str.strip_suffix(".0")
        has_sign = as_written == answer
    elif is_text:
        has_sign = value.is_in(HIGH if direction > 0 else LOW)
    elif rows["value"].is_in([0.0, 1.0]).all():
        has_sign = value == (direction > 0)
    else:
        beyond = ((direction * value).rank("min") - 1) / pl.len()
        # Where the codes are 1 and 2, nothing says which is yes.
        is_scale = not rows["value"].is_in([1.0, 2.0]).all()
        weight = 0.25 + 0.75 * (pl.col("beyond") - BEYOND) / (1 - BEYOND)
        return (
            rows.with_columns(beyond=beyond.over("course"), median=value.median().over("course"))
            .filter(pl.col("beyond") >= BEYOND, is_scale)
            .with_columns(weight=weight)
        )
    # A plain yes or no weighs at least half, and more the fewer share it.
    weight = 1 - has_sign.mean().over("course") / 2
    return rows.with_columns(weight=weight, median=median).filter(has_sign)


def _in_words(column: str, value: float | str, median: float | None) -> str:
    if median is None or isinstance(value, str):
        return f"{column}: {in_words(value)}"
    return f"{column}: {figure(value)}; the class median is {figure(median)}"


def in_words(answer: float | str) -> str:
    return (
        answer if isinstance(answer, str) else {0.0: "no", 1.0: "yes"}.get(answer, figure(answer))
    )
