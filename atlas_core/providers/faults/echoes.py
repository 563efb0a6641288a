"""Finds the text of a request in an error, so that it is not read as the provider's own words.

Both sides are compared as letters and digits alone, after their escapes are decoded. So it makes no
difference how a provider quotes, escapes or encodes what it repeats.
"""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, islice
from typing import Any
from urllib.parse import unquote

from atlas_core.providers.http import HttpRequest
from atlas_core.providers.wire import loads

# Of encoded data, such as an image, no error keeps more than this.
_BLOB_CHARACTERS = 8000
# A form's fields come before its file.
_FORM_BYTES = 64 * 1024
# These bound the searches through a large request.
_MOST_QUOTATIONS, _MOST_REPEATS = 40, 40
# A shorter string, such as "too long" or "try again", can be in an error by chance.
_LEAST_WORDS, _LEAST_LETTERS = 3, 10
_LONG_EXCERPT_LETTERS = 48

_END = "\0"
_NOT_LETTERS = bytes(code for code in range(1, 128) if not chr(code).isalnum())
_WORD = re.compile(r"[0-9a-z\x80-\U0010ffff]+")
_ESCAPE = re.compile(r"\\{1,8}(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|[nrt])")
# Where a quotation can begin: after an opening quote, a bracket, an ellipsis or a colon, and at an
# address. A wrapped error's own message is in quotes too.
_OPENING = re.compile(
    r"""(message['"]: ?['"])|(?:(?<![0-9a-z])['"`(\[{<]+|\.\.\.|(?=https?://)|(?P<colon>[:=]))"""
)


class SentRequest:
    """The strings in a request. They are read only if an error needs them."""

    def __init__(self, request: HttpRequest | None = None) -> None:
        self._request = request

    @cached_property
    def body(self) -> Any:
        """Decoded JSON, or else the lines of a form."""
        content = self._request.content if self._request else b""
        try:
            return loads(content)
        except ValueError:
            return content[:_FORM_BYTES].decode(errors="replace").splitlines()

    @cached_property
    def strings(self) -> list[str]:
        """Its values and keys, and the parts of its address, which may name the model."""
        path = self._request.path if self._request else ""
        return [*_strings_in(self.body), *re.split("[/:]", path)]

    def contains(self, text: str) -> bool:
        """Whether one of its strings holds this text, however either is escaped."""
        letters = _letters(_decoded(text).replace(_END, ""))
        return bool(letters) and letters in self._letters

    def has_field(self, key: str, value: object) -> bool:
        """Whether it holds this field of a JSON object, as a field or within a string."""
        letters = _letters(_decoded(str(value)).replace(_END, ""))
        name = _letters(key.lower())
        return any(name + between + letters in self._letters for between in (b"", b"\0"))

    def own_words(self, message: str) -> str:
        """`message` in lower case, with "…" in place of what it repeats of the request."""
        text = _decoded(message)
        words = list(_WORD.finditer(text))
        pieces = [_letters(word[0]) for word in words]
        echoed = {*self._whole_strings(pieces), *self._quotations(text, words, pieces)}
        kept, end = [], 0
        for place in sorted(echoed):
            if place - 1 not in echoed:
                kept += [text[end : words[place].start()], "…"]
            end = words[place].end()
        return "".join([*kept, text[end:]])

    @cached_property
    def _letters(self) -> bytes:
        """The letters and digits of each string, with a zero byte around each."""
        strings = (each[:_BLOB_CHARACTERS] if is_blob(each) else each for each in self.strings)
        joined = _END.join(_decoded(each).replace(_END, "") for each in dict.fromkeys(strings))
        return _letters(f"{_END}{joined}{_END}")

    def _whole_strings(self, pieces: list[bytes]) -> Iterator[int]:
        """The places of the words that spell one of the request's strings from end to end."""
        message, ends = b"".join(pieces), list(accumulate(map(len, pieces)))
        for string in set(self._letters.split(b"\0")):
            start = message.find(string) if len(string) >= _LEAST_LETTERS else -1
            for _ in range(_MOST_REPEATS if start >= 0 else 0):
                first, last = bisect_right(ends, start), bisect_left(ends, start + len(string))
                if last - first + 1 >= _LEAST_WORDS:
                    yield from range(first, last + 1)
                if (start := message.find(string, start + len(string))) < 0:
                    break

    def _quotations(
        self, text: str, words: list[re.Match[str]], pieces: list[bytes]
    ) -> Iterator[int]:
        """The places of the words that follow an opening, as far as the request has them too."""
        starts, done = [word.start() for word in words], 0
        openings = (each for each in _OPENING.finditer(text) if not each[1])
        fresh = (each for each in openings if bisect_left(starts, each.end()) >= done)
        for opening in islice(fresh, _MOST_QUOTATIONS):
            first = bisect_left(starts, opening.end())
            rest = pieces[first:]
            count = self._shared_words(rest)
            letters = b"".join(rest[:count])
            # A provider's own sentence can follow a colon too.
            is_plain = opening["colon"] and len(letters) < _LONG_EXCERPT_LETTERS
            if count > 1 and not (is_plain and b"\0" + letters not in self._letters):
                done = first + count
                yield from range(first, done)

    def _shared_words(self, pieces: list[bytes]) -> int:
        """How many of these words, from the first, the request has in a row."""
        if b"".join(pieces[:2]) not in self._letters:
            return 0
        counts = range(1, len(pieces) + 1)
        return bisect_left(counts, True, key=lambda n: b"".join(pieces[:n]) not in self._letters)


def is_blob(string: str) -> bool:
    """Whether a string is encoded data, such as an image."""
    is_long = len(string) > _BLOB_CHARACTERS and string.isascii()
    return is_long and not any(sign in string for sign in " {%&\\")


def _strings_in(body: Any) -> Iterator[str]:
    waiting = [body]
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict):
            waiting += reversed([each for pair in node.items() for each in pair])
        elif isinstance(node, list):
            waiting += reversed(node)
        else:
            yield str(node)


def _decoded(text: str) -> str:
    """In lower case, without the escapes of JSON, Python, addresses and HTML, also nested ones."""
    for _ in range(3):
        if "\\" not in text and "%" not in text and "&" not in text:
            break
        before, text = text, html.unescape(unquote(_ESCAPE.sub(_unescaped, text)))
        if text == before:
            break
    return text.lower()


def _unescaped(escape: re.Match[str]) -> str:
    digits = escape[1] or escape[2]
    return chr(int(digits, 16)) if digits else " "


def _letters(text: str) -> bytes:
    return text.encode(errors="ignore").translate(None, _NOT_LETTERS)
