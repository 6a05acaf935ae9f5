"""What all reports share: the templates, and the account of what was read."""

from dataclasses import asdict
from functools import cache
from pathlib import PurePath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from earlybell import words
from earlybell.tables import Account


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def decimal(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{value:.{digits}f}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("earlybell.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "percent": percent,
        "decimal": decimal,
        "number": words.number,
        "counted": words.counted,
        "full_day": words.full_day,
        "listing": words.listing,
        "file_name": lambda name: PurePath(name).name,
    }
    return environment


def render(template: str, **context: object) -> str:
    return _environment().get_template(template).render(context)


def account_summary(account: Account) -> dict[str, Any]:
    return {
        "files": [asdict(file) | {"used": file.used} for file in account.files],
        "apart": [asdict(person) for person in account.apart],
        "notes": account.notes,
    }
