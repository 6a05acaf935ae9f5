"""What every command shows on the terminal."""

import re
import sys
from collections import defaultdict
from itertools import groupby

from rich.console import Console
from rich.text import Text

from earlybell.tables import Account, Apart, FileAccount
from earlybell.words import counted, listing

MOST_COURSES, MOST_FILES_OF_A_KIND, MOST_NOTES = 10, 12, 30


def plain(text: object, style: str = "") -> Text:
    """Text from a file can hold neither markup nor control codes, and never fails to print."""
    encoding = sys.stdout.encoding or "utf-8"
    printable = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", str(text))
    return Text(printable.encode(encoding, "replace").decode(encoding), style)


def say(text: str = "", style: str = "") -> None:
    Console().print(plain(text, style), soft_wrap=True)


def show_error(message: str) -> None:
    Console(stderr=True).print(plain(f"earlybell: {message}"), soft_wrap=True)


def show_apart(people: list[Apart]) -> None:
    for why, group in groupby(sorted(people, key=lambda p: p.why), key=lambda p: p.why):
        say(f"Not ranked ({why}): {listing(person.shown_as for person in group)}.")


def show_account(account: Account) -> None:
    by_role = defaultdict(list)
    for file in account.files:
        by_role[file.role].append(file)
    for files in by_role.values():
        for file in files if len(files) <= MOST_FILES_OF_A_KIND else [_together(files)]:
            skipped = "".join(f"; {rows:,} {why}" for why, rows in file.skipped.items())
            say(f"{file.file} ({file.role}): {counted(file.used, 'row')} used{skipped}.", "dim")
    for note in account.notes[:MOST_NOTES]:
        say(note)
    if len(account.notes) > MOST_NOTES:
        say(f"And {counted(len(account.notes) - MOST_NOTES, 'more note')}.")


def _together(files: list[FileAccount]) -> FileAccount:
    name = f"{len(files):,} files, from {files[0].file} to {files[-1].file}"
    total = FileAccount(name, files[0].role, sum(file.rows for file in files))
    for file in files:
        for why, rows in file.skipped.items():
            total.skip(why, rows)
    return total
