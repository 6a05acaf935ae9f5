"""Which gradebooks are of one course, since none has a column that says."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from earlybell.errors import InputError
from earlybell.readers.parts import Parts
from earlybell.words import listing

# As Canvas names the download, with the number that a browser adds to a second copy.
FILE_NAME = re.compile(r".*Grades-(.+?)(?: ?\(\d+\))?")


@dataclass(frozen=True)
class Book:
    file: str
    students: set[str]
    assignments: set[str | None]

    @property
    def course(self) -> str | None:
        named = FILE_NAME.fullmatch(PurePath(self.file).stem)
        return named[1] if named else None

    def shares_course_with(self, other: "Book") -> bool:
        """A student may take both courses, but an assignment's id belongs to one."""
        is_named_apart = self.course and other.course and self.course != other.course
        shares_students = self.students & other.students and not is_named_apart
        return bool(self.assignments & other.assignments or shares_students)


def course_names(books: list[Book], parts: Parts) -> dict[str, str]:
    """Each file's course. Empty where there is only one, or where other files name them all."""
    courses = _by_course(books)
    tables = [*parts.people, *(part.table for part in [*parts.rosters, *parts.events])]
    named = {name for table in tables if "course" in table for name in table["course"].unique()}
    if len(courses) <= max(len(named), 1):
        return {}
    firsts = [course[0] for course in courses]
    if sum(file.used > 0 for file in parts.account.files) > len(books):
        raise InputError(
            f"{listing((book.file for book in firsts), 3)} are gradebooks of different courses, "
            "and the other files do not say which they belong to. Give one course at a time."
        )
    names = [book.course or PurePath(book.file).stem for book in firsts]
    return {
        book.file: name if names.count(name) == 1 else course[0].file
        for name, course in zip(names, courses, strict=True)
        for book in course
    }


def _by_course(books: list[Book]) -> list[list[Book]]:
    courses: list[list[Book]] = []
    for book in books:
        same = [course for course in courses if any(map(book.shares_course_with, course))]
        courses = [course for course in courses if course not in same]
        courses.append([*(other for course in same for other in course), book])
    return courses
