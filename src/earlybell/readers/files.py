"""Finding the files in folders and archives."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath

from earlybell.errors import InputError

LARGEST_FILE = 2 * 2**30
MOST_FILES = 100_000

# What zipfile raises for a damaged, encrypted or oddly packed archive.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError)


@dataclass(frozen=True)
class File:
    name: str
    path: Path
    load: Callable[[], bytes]
    # A file that the user named must be usable; one that lay in a folder may be anything.
    named: bool


def find_files(path: Path, named: bool = True) -> Iterator[File]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the spelling and the folder.")
    if path.is_dir():
        for inner in _walk(path):
            yield from find_files(inner, named=False)
    elif path.suffix.lower() == ".zip":
        yield from _members(path)
    else:
        yield File(str(path), path, partial(_load, path), named)


def refuse_oversize(name: str, size: int) -> None:
    if size > LARGEST_FILE:
        raise InputError(
            f"{name} holds {size / 2**30:.1f} GB, and the limit is {LARGEST_FILE // 2**30} GB. "
            "Split it into several files."
        )


def _load(path: Path) -> bytes:
    refuse_oversize(str(path), path.stat().st_size)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check who may read it.") from error


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))


def _walk(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        # Earlier results hold a students.csv, which must not come back as a roster.
        folders[:] = sorted(
            name
            for name in folders
            if not (_is_clutter(name) or _holds_results(Path(parent, name)))
        )
        found += [Path(parent, name) for name in sorted(names) if not _is_clutter(name)]
        if len(found) > MOST_FILES:
            raise InputError(
                f"{folder} holds over {MOST_FILES:,} files. Name the folder with the exports."
            )
    return [path for path in found if path.is_file()]


def _holds_results(folder: Path) -> bool:
    reported = (folder / "summary.json").exists() and (folder / "report.html").exists()
    return reported or folder.name == "earlybell-tables"


def _members(path: Path) -> Iterator[File]:
    """Members are read in memory, so nothing in an archive ever reaches the disk."""
    try:
        with zipfile.ZipFile(path) as archive:
            refuse_oversize(str(path), sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                if not (member.is_dir() or any(map(_is_clutter, PurePath(member.filename).parts))):
                    content = archive.read(member)
                    yield File(f"{path}/{member.filename}", path, partial(bytes, content), False)
    except (*ZIP_ERRORS, OSError) as error:
        raise InputError(
            f"{path} is damaged or has a password. Download it again, or unpack it first."
        ) from error
