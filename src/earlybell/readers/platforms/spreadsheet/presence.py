"""What the signs in a register mean, which depends on the other signs in it."""

from collections import Counter

from earlybell.readers.platforms.spreadsheet import words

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


def meanings_of(signs: Counter[str], is_german: bool) -> dict[str, str]:
    """The meaning of each of a register's signs that is understood, and of a blank."""
    meanings = {sign: SIGNS[sign] for sign in signs if sign in SIGNS}
    crosses = words.CROSSES & meanings.keys()
    has_other_tick = any(meanings[sign] == PRESENT for sign in meanings.keys() - crosses)
    if has_other_tick:
        meanings |= dict.fromkeys(crosses, ABSENT)
    elif "a" in signs and not crosses:
        # A is for anwesend or asiste where it is the usual sign, beside another for absence.
        has_rival = any(meanings[sign] == ABSENT for sign in meanings.keys() - {"a"})
        if signs["a"] > signs.total() / 2 and (is_german or has_rival):
            meanings["a"] = PRESENT
    used = set(meanings.values())
    blank = PRESENT if PRESENT not in used else UNRECORDED if ABSENT in used else ABSENT
    return {sign: meaning or blank for sign, meaning in meanings.items()} | {BLANK: blank}
