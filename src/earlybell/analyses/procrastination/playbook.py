"""The file in which teachers edit the actions, and the signs that lead to each."""

from configparser import ConfigParser, Error, SectionProxy
from dataclasses import dataclass
from importlib.resources import files
from os import PathLike
from pathlib import Path

from earlybell.errors import InputError
from earlybell.readers.opening.files import find_files, refuse_oversize, refusing_damage
from earlybell.readers.opening.text import utf8_blocks
from earlybell.words import listing

# In the order in which they decide.
HABITS = ["stopped", "busy weeks", "low marks", "just late"]
NO_EVIDENCE, NOTHING_IN, CLASS = "no evidence", "nothing handed in", "class"
LARGEST_FILE = 2**20


@dataclass(frozen=True)
class Theme:
    name: str
    action: str
    advice: str
    # Words of a column's header, and the answer there that is a sign of the theme.
    answers: list[tuple[str, str]]
    habits: list[str]


@dataclass(frozen=True)
class Playbook:
    themes: dict[str, Theme]
    plain_action: str
    # It goes before the theme's action.
    if_nothing_came: str
    for_the_class: dict[str, str]


def shipped(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def open_playbook(path: str | PathLike[str] | None) -> Playbook:
    """The user's themes replace Earlybell's. Any other wording that they leave out is kept."""
    ours = _sections(shipped("actions.ini"), "actions.ini")
    theirs = ours if path is None else _sections(_text_of(Path(path)), str(path))
    fixed = {name: _lines(ours[name]) for name in (NO_EVIDENCE, NOTHING_IN, CLASS)}
    for name, wording in fixed.items():
        if name in theirs:
            _refuse_unknown(list(theirs[name]), list(wording), f"{path}, [{name}]")
            wording |= _lines(theirs[name])
    themes = {
        name: _theme(name, section, f"{path}, [{name}]")
        for name, section in theirs.items()
        if name not in fixed
    }
    return Playbook(themes, fixed[NO_EVIDENCE]["action"], fixed[NOTHING_IN]["action"], fixed[CLASS])


def _text_of(path: Path) -> str:
    if path.is_dir():
        raise InputError(f"--actions {path} is a folder. Give the file actions.ini itself.")
    with refusing_damage(f"{path} cannot be read as text. Give an edited actions.ini."):
        found = list(find_files(path))
        refuse_oversize(str(path), sum(file.size for file in found), LARGEST_FILE)
        return b"".join(block for file in found for block in utf8_blocks(file)).decode()


def _sections(text: str, name: str) -> dict[str, SectionProxy]:
    parser = ConfigParser(interpolation=None)
    try:
        parser.read_string("\n".join(text.splitlines()), name)
    except Error as error:
        line = getattr(error, "lineno", None) or getattr(error, "errors", [[1]])[0][0]
        raise InputError(
            f"{name}, line {line}: this is neither a new [theme], nor a new line such as "
            '"action = ...", nor indented to continue one. Correct that line.'
        ) from None
    if not parser.sections():
        raise InputError(f"{name} holds no [theme]. Start from the file that --blanks writes.")
    return {title.strip().lower(): parser[title] for title in parser.sections()}


def _lines(section: SectionProxy) -> dict[str, str]:
    return {key: " ".join(text.split()) for key, text in section.items() if text.strip()}


def _theme(name: str, section: SectionProxy, where: str) -> Theme:
    _refuse_unknown(list(section), ["action", "advice", "answers", "habits"], where)
    wording = _lines(section)
    if "action" not in wording:
        raise InputError(f'{where} has no action. Add a line such as "action = Offer a chat."')
    habits = section.get("habits", "").lower().replace(",", "\n").splitlines()
    habits = [" ".join(habit.split()) for habit in habits if habit.strip()]
    _refuse_unknown(habits, HABITS, where)
    answers = []
    for line in filter(None, section.get("answers", "").splitlines()):
        words, _, answer = (part.strip().lower() for part in line.rpartition("="))
        if not (words and answer):
            raise InputError(f'{where}: "{line}" is no sign. Write it like "laptop = no".')
        answers.append((words, answer))
    return Theme(name, wording["action"], wording.get("advice", ""), answers, habits)


def _refuse_unknown(given: list[str], known: list[str], where: str) -> None:
    if unknown := [name for name in given if name not in known]:
        raise InputError(
            f'{where}: "{unknown[0]}" is unknown there. Choose from {listing(known)}, or indent '
            "the line if it continues the one above."
        )
