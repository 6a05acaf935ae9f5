"""What the signs in a register mean, which depends on the other signs in it."""

from collections import Counter

from earlybell.readers.platforms.spreadsheet import words
from earlybell.readers.platforms.spreadsheet.crosses import is_stray, means_no, unclear_cross

PRESENT, LATE, ABSENT, EXCUSED, UNRECORDED = "present", "late", "absent", "excused", "not recorded"
BLANK = ""

SIGNS = {
    sign: meaning
    for signs, meaning in [
        (words.YES | words.PRESENT | words.phrases("p, /, \\, 1, 1.0, 1 0"), PRESENT),
        (words.LATE | words.phrases("l, t, r, v"), LATE),
        (words.NO | words.ABSENT | words.phrases("a, f, u, o, 0, 0.0, 0 0, missing"), ABSENT),
        (words.EXCUSED | words.phrases("e, j, k, g, ae, ea"), EXCUSED),
        (words.NOT_APPLICABLE | words.phrases("?, holiday, cancelled, no class"), UNRECORDED),
        (words.CROSSES, PRESENT),
        (words.phrases("-, –, —, "), BLANK),
    ]
    for sign in signs
}


def is_attendance(text: str) -> bool:
    return words.phrase_in(text) in SIGNS


def meanings_of(signs: Counter[str], file: str, is_german: bool) -> dict[str, str]:
    """The meaning of each of a register's signs that is understood, and of a blank."""
    meanings = {sign: SIGNS[sign] for sign in signs if sign in SIGNS}

    def count(meaning: str) -> int:
        return sum(signs[sign] for sign in meanings if meanings[sign] == meaning)

    if crosses := sum(signs[sign] for sign in words.CROSSES):
        if means_no(crosses, count(PRESENT) - crosses, file, PRESENT, ABSENT):
            meanings |= dict.fromkeys(words.CROSSES, ABSENT)
        elif crosses < count(BLANK) and not count(ABSENT):
            # Either few came, or only those who did not were marked.
            raise unclear_cross(file, PRESENT, ABSENT)
    # A is for anwesend or asiste where it is the usual sign, beside another for absence.
    is_a_usual = signs["a"] > signs.total() / 2 and is_stray(count(PRESENT), signs["a"])
    if is_a_usual and not crosses and (is_german or count(ABSENT) > signs["a"]):
        meanings["a"] = PRESENT
    present, absent = count(PRESENT), count(ABSENT)
    marks_only_absence = not present or (present < absent and is_stray(present, count(BLANK)))
    blank = PRESENT if marks_only_absence else UNRECORDED if absent else ABSENT
    return {sign: meaning or blank for sign, meaning in meanings.items()} | {BLANK: blank}
