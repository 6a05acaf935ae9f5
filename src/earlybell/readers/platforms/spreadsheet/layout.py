"""Which columns of a sheet are tasks, and which are sessions."""

import re
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath

from earlybell.readers.gradebooks import BLANK
from earlybell.readers.platforms.own import STANDING
from earlybell.readers.platforms.spreadsheet import headers, words
from earlybell.readers.platforms.spreadsheet.cells import FRACTION, habits_of, number_in, read_cell
from earlybell.readers.platforms.spreadsheet.dates import Written
from earlybell.readers.platforms.spreadsheet.people import identity_of
from earlybell.readers.platforms.spreadsheet.presence import is_attendance
from earlybell.readers.platforms.spreadsheet.rows import ABOUT_TASKS, label_in, row_kinds
from earlybell.readers.sheet import ROW, Sheet
from earlybell.tables import TEXT

ROWS_LOOKED_AT = 1_000
# The share of a column's cells that must be understood, with and without a telling header.
UNDER_A_TASKS_HEADER, UNDER_ANY_HEADER = 0.3, 0.75
HIGHEST_UNSTATED_MAXIMUM = 120
ABOUT_WORK = words.NOT_HANDED_IN - {"np", "ns", "miss", "incomplete"} | words.LATE | {"excused"}


@dataclass(frozen=True)
class Column:
    column: str
    name: str
    header: headers.Header
    maximum: float | None
    weight: float | None
    # A task's deadline, or a session's day.
    date: Written | None
    # A row such as "Due" or "Out of" has an entry for it.
    is_in_labelled_row: bool
    # How often each text stands in the first rows.
    texts: Counter[str]

    @property
    def is_empty(self) -> bool:
        return not self.texts

    @property
    def is_stated(self) -> bool:
        return self.maximum is not None or self.date is not None or self.is_in_labelled_row

    @cached_property
    def is_named(self) -> bool:
        return headers.is_task_like(self.name) or headers.is_session_like(self.name)

    @cached_property
    def is_for_a_day(self) -> bool:
        return headers.is_session_like(self.name) or self.name.isdigit()

    @cached_property
    def has_marks(self) -> bool:
        return any(number_in(text) is not None or FRACTION.fullmatch(text) for text in self.texts)

    @cached_property
    def share_understood(self) -> float:
        habits = habits_of(self.texts, self.maximum is not None, self.header.is_one_best)
        known = sum(count for text, count in self.texts.items() if read_cell(text, habits))
        return known / self.texts.total() if self.texts else 1

    @cached_property
    def says_work(self) -> bool:
        """Words such as "late" or "missing", or marks such as 17/20; but 25/26 may be a year."""
        habits = habits_of(self.texts, self.maximum is not None, self.header.is_one_best)
        for text in self.texts:
            cell = (read_cell(text, habits) or [BLANK])[0]
            is_mark = cell.maximum and (cell.points or 0) < cell.maximum - 1
            if is_mark or (cell.is_late and text != "l") or words.phrase_in(text) in ABOUT_WORK:
                return True
        return False

    @cached_property
    def says_attendance(self) -> bool:
        said = {words.phrase_in(text) for text in self.texts}
        by_initials = "p" in said and (self.is_for_a_day or ("a" in said and "f" not in said))
        is_absence = self.is_for_a_day and said & words.ABSENT
        return bool(said & words.PRESENT or by_initials or is_absence)


@dataclass
class Layout:
    tasks: list[Column] = field(default_factory=list)
    sessions: list[Column] = field(default_factory=list)
    # Those of the tasks and sessions that only their cells speak for.
    guessed: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    # How many of the others are such as age or a previous grade.
    background: int = 0
    # What the file or page is called.
    is_register: bool = False
    is_mark_book: bool = False
    is_german: bool = False


def layout_of(sheet: Sheet, reserved: Set[str] = frozenset()) -> Layout:
    page = words.plain(PurePath(sheet.name).name).rpartition(" [")[2]
    columns = _columns(sheet)
    maybe = {c.column: c for c in columns if c.column not in reserved and _may_be_work(c)}
    layout = Layout(
        background=sum(c.column not in maybe and headers.is_background(c.name) for c in columns),
        is_register=bool(headers.ATTENDANCE.search(page)),
        is_mark_book=bool(headers.MARK_BOOK.search(page) or headers.TASK.search(page)),
        is_german=any(headers.GERMAN.search(words.plain(c)) for c in sheet.columns),
    )
    layout.sessions = _sessions(list(maybe.values()), layout)
    for session in layout.sessions:
        del maybe[session.column]
    layout.tasks = _tasks(list(maybe.values()), layout)
    layout.guessed = [
        *(c.column for c in layout.tasks if not (c.is_stated or c.is_named)),
        *(c.column for c in layout.sessions if not (c.is_stated or c.is_for_a_day)),
    ]
    taken = {column.column for column in [*layout.sessions, *layout.tasks]}
    layout.others = [column.column for column in columns if column.column not in taken]
    return layout


def _columns(sheet: Sheet) -> list[Column]:
    top = Sheet(sheet.table.head(ROWS_LOOKED_AT), sheet.account)
    kinds = row_kinds(top)
    labelled = [
        *zip(kinds.drop_nulls(), top.table.filter(kinds.is_not_null()).to_dicts(), strict=True),
        *(
            (label_in(next(iter(row.values()), "")), {**row, ROW: number})
            for number, row in enumerate(sheet.above, start=1)
            if len(row) > 1
        ),
    ]
    about = {kind: row for kind, row in reversed(labelled) if kind in ABOUT_TASKS}
    students = top.table.filter(kinds.is_null())
    taken = {*identity_of(sheet).columns, *map(sheet.find, STANDING)}
    columns = []
    for name, header in headers.read_headers([c for c in sheet.columns if c not in taken]).items():
        stated = {kind: words.plain(str(row.get(name) or "")) for kind, row in about.items()}
        date = Written(header.date, name, len(sheet.above) + 1) if header.date else None
        if is_dated := bool(re.search(r"\d", stated.get("date", ""))):
            date = Written(stated["date"], name, about["date"][ROW])
        maximum, weight = (number_in(stated.get(k, "").lstrip("/ ")) for k in ("maximum", "weight"))
        columns.append(
            Column(
                name,
                header.name,
                header,
                maximum=header.maximum if maximum is None else maximum,
                weight=header.weight if weight is None else weight,
                date=date,
                is_in_labelled_row=is_dated or maximum is not None or weight is not None,
                texts=Counter(students[name].cast(TEXT).drop_nulls().str.to_lowercase().to_list()),
            )
        )
    return columns


def _may_be_work(column: Column) -> bool:
    is_plain = column.header.is_explicit or column.is_in_labelled_row
    has_title = (is_plain or (column.is_stated and column.is_named)) and headers.is_title(
        column.name
    )
    return has_title or not headers.is_never_work(column.name)


def _tasks(columns: list[Column], layout: Layout) -> list[Column]:
    """Beside labelled columns, a yes or a small number is as likely free meals or detentions."""
    labelled = {
        c.column
        for c in columns
        if (c.is_stated or c.is_named) and c.share_understood >= UNDER_A_TASKS_HEADER
    }

    def is_likely(column: Column) -> bool:
        if column.is_empty or column.share_understood < UNDER_ANY_HEADER:
            return False
        if labelled or layout.sessions:
            return column.says_work and column.has_marks
        return column.says_work or (not layout.background and _may_be_marks(column))

    return _paired([c for c in columns if c.column in labelled or is_likely(c)])


def _paired(tasks: list[Column]) -> list[Column]:
    """Columns such as "Essay mark" and "Essay submitted" are two sides of one task."""
    stems = [headers.SIDE_OF_A_TASK.sub("", column.name) for column in tasks]
    sides = Counter(zip(stems, (column.has_marks for column in tasks), strict=True))
    return [
        replace(column, name=stem) if sides[stem, True] == sides[stem, False] == 1 else column
        for column, stem in zip(tasks, stems, strict=True)
    ]


def _sessions(columns: list[Column], layout: Layout) -> list[Column]:
    """Ticks under "Week 3" are attendance, unless the sheet is called homework or the like."""

    def fits(column: Column) -> bool:
        known = sum(count for text, count in column.texts.items() if is_attendance(text))
        return column.maximum is None and known >= UNDER_ANY_HEADER * column.texts.total()

    fitting = [column for column in columns if fits(column)]
    days = [column for column in fitting if column.is_for_a_day]
    is_said = layout.is_register or any(column.says_attendance for column in days)
    # Among marks, a week in which everyone got an A is no register.
    unfit = [c for c in columns if headers.is_session_like(c.name) and not fits(c)]
    are_sessions = is_said or (
        not layout.is_mark_book and len(unfit) < sum(not c.is_empty for c in days)
    )
    has_labels = days or any(column.is_stated or column.is_named for column in columns)

    def is_session(column: Column) -> bool:
        if column.is_for_a_day:
            return are_sessions if headers.is_session_like(column.name) else is_said
        if has_labels and not column.is_stated:
            return column.says_attendance and column.is_named
        is_ticked = layout.is_register and not (column.is_named or column.is_empty)
        return is_ticked or column.says_attendance

    return list(filter(is_session, fitting))


def _may_be_marks(column: Column) -> bool:
    numbers = [number for number in map(number_in, column.texts) if number is not None]
    is_row_count = len(numbers) > 4 and numbers == list(range(1, len(numbers) + 1))
    is_in_range = max(numbers, default=0) <= HIGHEST_UNSTATED_MAXIMUM
    is_sex = column.texts.keys() <= {"m", "f"}
    return is_in_range and not (is_row_count or is_sex)
