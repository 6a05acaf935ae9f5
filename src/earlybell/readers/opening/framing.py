"""Cutting JSON into the text of its records, however they were saved.

A log has a record on each line, and is read a block at a time. Anything else is one or more
documents, held in memory once, of which each record is a view.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec
from msgspec import Raw

Text = bytes | Raw

# Canvas puts this before the JSON that it shows in a browser.
GUARD = b"while(1);"
ARRAY = re.compile(rb'\s*\[\s*(?:[\[\]{"]|[-\d.]+\s*[,\]]\s*(?:[-\d]|$)|$)')
PAGE = re.compile(rb'\s*\{\s*"(?:statements|more)"')
WRAPPER_KEYS = re.compile(rb'"(?:statements?|data|submissions)"\s*:')


class Wrapper(msgspec.Struct):
    """An xAPI page or stored statement, a Caliper envelope, or one student's work in Canvas."""

    statements: list[Raw] | None = None
    statement: Raw = Raw()
    data: list[Raw] | None = None
    submissions: list[Raw] | None = None


_values = msgspec.json.Decoder(Raw)
_array = msgspec.json.Decoder(list[Raw])
_wrapper = msgspec.json.Decoder(Wrapper)


def has_lines(top: bytes) -> bool:
    """Whether a file that begins so has a record on each line."""
    if ARRAY.match(top) or PAGE.match(top) or top.startswith(GUARD):
        return False
    if not top.lstrip().startswith(b"{"):
        return True
    lines = list(filter(None, map(_after_prefix, top.splitlines()[:100])))
    return 2 * sum(map(is_json, lines)) >= len(lines)


def is_json(text: Text) -> bool:
    try:
        _values.decode(text)
    except msgspec.DecodeError:
        return False
    return True


def records_in_lines(blocks: Iterable[bytes]) -> Iterator[Text]:
    """A blank line or a comment gives an empty text, and a broken line itself."""
    for line in _lines(blocks):
        if not line.startswith(b"{"):
            line = _after_prefix(line)
        if WRAPPER_KEYS.search(line, 0, 400) or line.startswith(b"["):
            yield from _unwrapped(line)
        else:
            yield line


def records_in_documents(blocks: Iterable[bytes]) -> Iterator[Text]:
    """Raises `msgspec.DecodeError` unless all the documents are whole."""
    content = bytearray()
    for block in blocks:
        content += block
    if content.startswith(GUARD):
        content = content.replace(GUARD, b"")
    return chain.from_iterable(map(_unwrapped, _values.decode_lines(content)))


def _lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    unfinished = b""
    for block in blocks:
        *lines, unfinished = (unfinished + block).splitlines(keepends=True) or [b""]
        yield from lines
    if unfinished:
        yield unfinished


def _after_prefix(line: bytes) -> bytes:
    """Without what a logger wrote before the record."""
    line = line.strip()
    if line.startswith((b"#", b"//")):
        return b""
    return line if ARRAY.match(line) else line[max(line.find(b"{"), 0) :]


def _unwrapped(text: Text) -> list[Text]:
    """The records in an array or wrapper; else the text, which is a record or broken."""
    try:
        if memoryview(text)[0] == ord("["):
            inner: list[Text] = [*_array.decode(text)]
            if inner and memoryview(inner[0])[0] not in b"[{":
                return [text]  # a row of cells
        else:
            wrapper = _wrapper.decode(text)
            lists = wrapper.statements, wrapper.data, wrapper.submissions
            if len(wrapper.statement) and memoryview(wrapper.statement)[0] == ord("{"):
                return [wrapper.statement]
            if lists == (None, None, None):
                return [text]
            inner = [*chain.from_iterable(filter(None, lists))]
    except msgspec.DecodeError:
        return [text]
    if not inner:
        return []
    # The members of one array are alike, so the first shows whether they hold more.
    first = _unwrapped(inner[0])
    if len(first) == 1 and first[0] is inner[0]:
        return inner
    return [*first, *chain.from_iterable(map(_unwrapped, inner[1:]))]
