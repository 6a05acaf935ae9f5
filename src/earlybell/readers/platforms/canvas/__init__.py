"""Canvas's exports, which are read together because they explain one another."""

from earlybell.readers.options import Options
from earlybell.readers.parts import Parts, Platform
from earlybell.readers.platforms.canvas import analytics, gradebook, submissions, web_logs
from earlybell.readers.platforms.canvas.blanks import settle_blanks
from earlybell.readers.sheet import Sheet

# Gradebooks come last, as only the others name their course.
READERS: list[Platform] = [submissions, web_logs, analytics, gradebook]
HEADERS = [header for reader in READERS for header in reader.HEADERS]


def recognise(sheet: Sheet) -> str | None:
    return next(filter(None, (reader.recognise(sheet) for reader in READERS)), None)


def read(sheets: list[Sheet], options: Options, parts: Parts) -> None:
    readers = [next(each for each in READERS if each.recognise(sheet)) for sheet in sheets]
    for reader in READERS:
        if claimed := [sheet for sheet, its in zip(sheets, readers, strict=True) if its is reader]:
            reader.read(claimed, options, parts)
    roles = {sheet.account.role for sheet in sheets}
    # Saved submissions show each hand-in, which leaves nothing to infer.
    if analytics.MISSING in roles and submissions.LAYOUT.role not in roles:
        settle_blanks(parts)
