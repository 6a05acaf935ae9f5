"""Writing results whole or not at all, and never over what was read."""

import re
import tempfile
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import polars as pl
import polars.selectors as cs

from earlybell.errors import InputError

Content = str | bytes | pl.DataFrame

# Spreadsheets run a cell that begins like this; a leading apostrophe keeps it text.
FORMULA_START = r"[=+\-@\t\r]"


def write_files(files: Mapping[Path, Content], inputs: Collection[Path] = ()) -> None:
    """Write every file beside its place first, then move them all in. A frame becomes CSV."""
    for path in files:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Choose another place for the results.")
        if path.is_file() and any(read.exists() and path.samefile(read) for read in inputs):
            raise InputError(
                f"{path} is one of the input files, and the results would replace it. "
                "Choose another place for them, with --out or --save."
            )
    new_folders = {folder for path in files for folder in path.parents if not folder.exists()}
    try:
        _write_then_move(files)
    except OSError as error:
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        raise InputError(
            f"Cannot write {error.filename2 or error.filename or 'the results'}: "
            f"{error.strerror or error}. "
            "Close any program that has the results open, or choose another place for them."
        ) from error


def _write_then_move(files: Mapping[Path, Content]) -> None:
    with ExitStack() as stack:
        drafts = {}
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():
                # A file that a spreadsheet has locked must stop us before any other is replaced.
                path.open("ab").close()
            scratch = tempfile.TemporaryDirectory(dir=path.parent, prefix=".earlybell-")
            drafts[path] = Path(stack.enter_context(scratch), path.name)
            if isinstance(content, pl.DataFrame):
                _as_inert_text(content).write_csv(drafts[path])
            else:
                drafts[path].write_bytes(content.encode() if isinstance(content, str) else content)
        for path, draft in drafts.items():
            draft.replace(path)


def _as_inert_text(table: pl.DataFrame) -> pl.DataFrame:
    text = (cs.string() | cs.categorical()).cast(pl.String)
    # The last part spares plain numbers, which are harmless.
    risky = text.str.contains(f"^'*{FORMULA_START}") & ~text.str.contains(r"^[+-]?[\d.]*$")
    return table.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep()).rename(
        lambda name: f"'{name}" if re.match(FORMULA_START, name) else name
    )
