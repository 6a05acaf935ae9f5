"""The command `convert`."""

from pathlib import Path
from typing import Unpack

import earlybell
from earlybell.cli import options as o
from earlybell.cli.app import command
from earlybell.cli.terminal import say, show_account, show_apart
from earlybell.readers.options import ReadOptions
from earlybell.report.results import ConvertResult
from earlybell.words import counted


@command("earlybell convert log.csv participants.csv --out tables")
def convert(
    inputs: o.Inputs,
    out: o.Out = Path("earlybell-tables"),
    **reading: Unpack[ReadOptions],
) -> None:
    """Write what was read as Earlybell's four tables."""
    result = earlybell.convert(inputs, out=out, **reading)
    _show_tables(result, out)


def _show_tables(result: ConvertResult, out: Path) -> None:
    show_account(result.tables.account)
    show_apart(result.tables.account.apart)
    for name, table in result.tables.named().items():
        say(f"{out / name}.csv: {counted(table.height, 'row')}", "bold")
