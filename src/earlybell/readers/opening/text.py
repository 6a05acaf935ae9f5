"""From a file's bytes to UTF-8."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

from earlybell.errors import InputError
from earlybell.readers.opening.files import File

WESTERN = "Windows-1252"
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949)),
    *("gb18030", "big5hkscs"),
]
# A few accented names fit several code pages about equally well.
WESTERN_HEAD_START = 0.025


def utf8_blocks(file: File) -> Iterator[bytes]:
    """The text, a piece at a time. A piece may end in the middle of a line or of a character."""
    blocks = file.blocks()
    for block in blocks:
        if sample := _telling_part(block):
            try:
                yield from _recoded(chain([block], blocks), _encoding(sample))
            except UnicodeError as error:
                raise not_text(file.name) from error
        else:
            yield block


def not_text(name: str) -> InputError:
    return InputError(f'{name} is not text that Earlybell can read. Save it as "CSV UTF-8".')


def _telling_part(block: bytes) -> bytes:
    """The cells that are not ASCII: among ids and dates, a detector would overlook them."""
    if b"\0" in block[:4096] or block.startswith(codecs.BOM_UTF8):
        return block[:4096]
    if block.isascii():
        return b""
    lines = b"".join(islice((line for line in io.BytesIO(block) if not line.isascii()), 500))
    cells = (cell[0] for cell in re.finditer(rb'[^,;\t"\r\n]+', lines) if not cell[0].isascii())
    return b" ".join(dict.fromkeys(islice(cells, 2000)))


def _encoding(sample: bytes) -> str:
    if sample.startswith(codecs.BOM_UTF8):
        return "utf-8"  # the file says so itself
    import chardet

    fits = chardet.detect_all(sample, ignore_threshold=True, include_encodings=ENCODINGS)
    best = max(
        fits, key=lambda f: f["confidence"] + WESTERN_HEAD_START * (f["encoding"] == WESTERN)
    )
    if not best["encoding"]:
        raise UnicodeError
    return best["encoding"]


def _recoded(blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    if encoding.lower().startswith("utf-8"):
        return chain([next(blocks).removeprefix(codecs.BOM_UTF8)], blocks)
    return (text.encode() for text in codecs.iterdecode(blocks, encoding))
