"""The fairness audit of a list, or of a backtest's lists."""

import polars as pl

from earlybell.evaluation.fairness import Fairness, audit_fairness
from earlybell.tables import ENROLMENT, Tables


def contacts_by_group(rows: pl.DataFrame, tables: Tables, audit: list[str]) -> list[Fairness]:
    """`rows` say who is a `contact`. A backtest's have the outcome and the scores too."""
    if not audit:
        return []
    students = rows.select(ENROLMENT).join(tables.students, ENROLMENT, maintain_order="left")
    names = {"contact": "flagged", "failed": "outcome", "kin": "family"}
    columns = pl.DataFrame([students[name] for name in audit])
    return audit_fairness(rows.rename(names, strict=False), columns)
