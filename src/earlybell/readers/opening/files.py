"""Finding the files in folders and archives."""

import gzip
import os
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO

from earlybell.errors import InputError

LARGEST_FILE = 2 * 2**30
MOST_FILES = 100_000
BLOCK = 16 * 2**20

# What zipfile and gzip raise for a damaged, encrypted or oddly packed archive.
DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, RuntimeError, ValueError)
DAMAGED = "{} is damaged or has a password. Download it again, or unpack it first."


@dataclass(frozen=True)
class File:
    name: str
    path: Path
    open: Callable[[], IO[bytes]]
    # A file that the user named must be usable; one that lay in a folder may be anything.
    named: bool
    size: int

    @property
    def suffix(self) -> str:
        """Of what is inside, for a gzipped file; and .log for tracking.log-20261005."""
        name = PurePath(self.name).name.lower().removesuffix(".gz")
        return ".log" if re.search(r"\.log[-.][\d.-]+$", name) else PurePath(name).suffix

    def blocks(self) -> Iterator[bytes]:
        """The content, unpacked, a piece at a time."""
        refuse_oversize(self.name, self.size)
        unpacked = 0
        with refusing_damage(DAMAGED.format(self.name)), self.open() as raw:
            stream = gzip.GzipFile(fileobj=raw) if self.name.lower().endswith(".gz") else raw
            while block := stream.read(BLOCK):
                unpacked += len(block)
                refuse_oversize(self.name, unpacked)
                yield block

    def load(self) -> bytes:
        return b"".join(self.blocks())


def find_files(path: Path, named: bool = True) -> Iterator[File]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the spelling and the folder.")
    if path.is_dir():
        for inner in _walk(path):
            yield from find_files(inner, named=False)
    elif path.suffix.lower() == ".zip":
        yield from _members(path)
    else:
        yield File(str(path), path, lambda: path.open("rb"), named, path.stat().st_size)


def refuse_oversize(name: str, size: int, limit: int | None = None) -> None:
    limit = limit or LARGEST_FILE
    if size > limit:
        raise InputError(
            f"{name} holds or unpacks to more than the limit of {limit // 2**20:,} MB. "
            "Split it into several files, or export less."
        )


@contextmanager
def refusing_damage(message: str, *also: type[Exception]) -> Iterator[None]:
    """Turn what a library raises for a damaged file into a message for the user."""
    damage: tuple[type[Exception], ...] = (*DAMAGE, *also)
    try:
        yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"Cannot open {error.filename}. Check who may read it.") from error
    except damage as error:
        raise InputError(message) from error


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
    with refusing_damage(DAMAGED.format(path)), zipfile.ZipFile(path) as archive:
        refuse_oversize(str(path), sum(member.file_size for member in archive.infolist()))
        if len(archive.infolist()) > MOST_FILES:
            raise InputError(f"{path} holds over {MOST_FILES:,} files. Unpack only the exports.")
        for member in archive.infolist():
            if not (member.is_dir() or any(map(_is_clutter, PurePath(member.filename).parts))):
                content = partial(archive.open, member)
                yield File(f"{path}/{member.filename}", path, content, False, member.file_size)
