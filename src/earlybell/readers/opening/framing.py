"""Cutting JSON into the text of its records, however they were saved.

A log has a record on each line, and is read a block at a time. Anything else is one or more
documents, held in memory once, of which each record is a view.
"""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import msgspec
from msgspec import Raw

Text = bytes | Raw

# Canvas puts this before the JSON that it shows in a browser.
GUARD = b"while(1);"
ARRAY = re.compile(rb'\s*\[\s*(?:[\[\]{"]|[-\d.]+\s*[,\]]\s*(?:[-\d]|$)|$)')
PAGE = re.compile(rb'\s*\{\s*"(?:statements|more)"')
WRAPPER_KEYS = re.compile(rb'"(?:statements?|data|submissions)"\s*:')
WRAPPER_STARTS = (b"[", b'{"statement', b'{"sensor"')
COMMENTS = re.compile(rb"(?:\s*(?:#|//)[^\r\n]*)*+")
OPENING_BRACE = ord("{")


class Wrapper(msgspec.Struct, gc=False):
    """An xAPI page or stored statement, a Caliper envelope, or one student's work in Canvas."""

    statements: list[Raw] | None = None
    statement: Raw = Raw()
    data: list[Raw] | None = None
    submissions: list[Raw] | None = None


_values = msgspec.json.Decoder(Raw)
_container = msgspec.json.Decoder(list[Raw] | Wrapper)


def has_lines(top: bytes) -> bool:
    """Whether a file that begins so has a record on each line."""
    top = top[_after_comments(top) :]
    if ARRAY.match(top) or PAGE.match(top) or top.startswith(GUARD):
        return False
    if not top.lstrip().startswith(b"{"):
        return True
    lines = list(filter(None, map(_after_prefix, top.splitlines()[:100])))
    return 2 * sum(map(is_json, lines)) >= len(lines)


def is_json(text: Text) -> bool:
    try:
        _values.decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return False
    return True


def records_in_lines(blocks: Iterable[bytes], top: bytes) -> Iterator[Text]:
    """A blank line or a comment gives an empty text, and a broken line itself."""
    may_wrap = bool(WRAPPER_KEYS.search(top))
    for lines in _lines(blocks):
        for line in lines:
            if line[0] != OPENING_BRACE:
                line = _after_prefix(line)
            if line and (may_wrap or line.startswith(WRAPPER_STARTS)):
                yield from _unwrapped(line)
            else:
                yield line


def records_in_documents(blocks: Iterable[bytes]) -> Iterator[Text]:
    """Raises `msgspec.DecodeError` unless all the documents are whole."""
    content = bytearray()
    for block in blocks:
        content += block
    del content[: _after_comments(content)]
    if content.startswith(GUARD):
        content = content.replace(GUARD, b"")
    return chain.from_iterable(map(_unwrapped, _values.decode_lines(content)))


def _lines(blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    unfinished = b""
    for block in filter(None, blocks):
        text = io.BytesIO(block if b"\n" in block else block.replace(b"\r", b"\n"))
        while lines := text.readlines(2**20):
            lines[0] = unfinished + lines[0]
            unfinished = b"" if lines[-1].endswith(b"\n") else lines.pop()
            yield lines
    if unfinished:
        yield [unfinished]


def _after_comments(text: bytes | bytearray) -> int:
    comments = COMMENTS.match(text)
    return comments.end() if comments else 0


def _after_prefix(line: bytes) -> bytes:
    """Without what a logger wrote before the record."""
    line = line.strip()
    if line.startswith((b"#", b"//")):
        return b""
    return line if ARRAY.match(line) else line[max(line.find(b"{"), 0) :]


def _unwrapped(text: Text) -> Sequence[Text]:
    """The records in an array or wrapper; else the text, which is a record or broken."""
    try:
        wrapper = _container.decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return [text]
    if isinstance(wrapper, list):
        return _members(wrapper, text) if wrapper else []
    for records in wrapper.data, wrapper.statements, wrapper.submissions:
        if records is not None:
            return records
    is_stored = len(wrapper.statement) and memoryview(wrapper.statement)[0] == OPENING_BRACE
    return [wrapper.statement if is_stored else text]


def _members(members: list[Raw], array: Text) -> Sequence[Text]:
    """The members of one array are alike, so the first shows whether they hold more."""
    if memoryview(members[0])[0] not in b"[{":
        return [array]  # a row of cells
    first = _unwrapped(members[0])
    if len(first) == 1 and first[0] is members[0]:
        return members
    return [*first, *chain.from_iterable(map(_unwrapped, members[1:]))]
