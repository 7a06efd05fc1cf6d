"""Python's values as the text that the library reads, and its places in that text as Python's fields."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._errors import Error, InputError, warn
from ._frame import Frame
from ._words import Word

_NAME = "<python>"
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\0": "\\0"})


@dataclass(frozen=True)
class Ron:
    """A value that the user has written in RON."""

    text: str


class Text:
    """A scene with these fields. Each of its lines belongs to one field, which is how errors find theirs."""

    def __init__(self, fields: Mapping[str, object]) -> None:
        self.frames: list[tuple[str, Frame]] = []
        self._lines, self._paths = ["Scene(version: 1,"], [""]
        self._add_fields({name: value for name, value in fields.items() if name != "version"}, "")
        self._put(")", "")

    def __str__(self) -> str:
        return "\n".join(self._lines)

    def _put(self, text: str, path: str) -> None:
        self._lines.append(text)
        self._paths += [path] * (1 + text.count("\n"))

    def _add_fields(self, fields: Mapping[str, object], path: str) -> None:
        for name, value in fields.items():
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
                raise _refusal(f"{name!r} is no name of a field", path)
            self._add(f"{name.removesuffix('_')}: ", value, f"{path}.{name}".lstrip("."))

    def _add(self, start: str, value: object, path: str) -> None:
        if isinstance(value, type) and issubclass(value, Word):
            value = value()
        value = value.tolist() if isinstance(value, np.ndarray) else value
        if (flat := _flat(value)) is not None:
            self._put(f"{start}{flat},", path)
        elif isinstance(value, Ron):
            # It may end in a comment.
            self._put(f"{start}{value.text}\n,", path)
        elif isinstance(value, Frame):
            self.frames.append((f"<{path}>", value))
            self._put(f"{start}File(path: {_flat(self.frames[-1][0])}),", path)
        elif isinstance(value, Word):
            self._put(f"{start}{type(value).__name__}(", path)
            for held in value._value:
                self._add("", held, path)
            self._add_fields(value.fields, path)
            self._put("),", path)
        elif isinstance(value, Mapping):
            self._put(start + "{", path)
            for key, held in value.items():
                if not isinstance(key, str | tuple) or (name := _flat(key)) is None:
                    raise _refusal(f"a key is a name or a pair of names, not {key!r}", path)
                self._add(f"{name}: ", held, f"{path}[{key!r}]")
            self._put("},", path)
        elif isinstance(value, list | tuple):
            opening, closing = "[]" if isinstance(value, list) else "()"
            self._put(start + opening, path)
            for index, held in enumerate(value):
                self._add("", held, f"{path}[{index}]")
            self._put(closing + ",", path)
        else:
            raise _refusal(f"a scene cannot hold a value of the type `{type(value).__name__}`", path)

    def _field(self, line: int | None) -> str:
        return self._paths[min(line or 1, len(self._paths)) - 1]

    def warn(self, messages: list[str]) -> None:
        place = re.compile(re.escape(_NAME) + r":(\d+):\d+")
        warn(place.sub(lambda found: self._field(int(found[1])) or "the scene", message) for message in messages)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Gives errors in this text their field."""
        try:
            yield
        except Error as error:
            if str(error.path) == _NAME:
                error.field = self._field(error.line) or None
                error.path = error.line = error.column = None
            raise


def _flat(value: Any) -> str | None:
    """A number, a text, or a list of those, on one line."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else float.__repr__(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return int.__repr__(value)
    if value is None:
        return "None"
    if isinstance(value, str | os.PathLike):
        return '"' + os.fsdecode(value).translate(_ESCAPES) + '"'
    if isinstance(value, Word) and not (value._value or value.fields):
        return type(value).__name__
    if isinstance(value, list | tuple | range) and not any(isinstance(item, Word) for item in value):
        items = [flat for flat in map(_flat, value) if flat is not None]
        return (
            ("({})" if isinstance(value, tuple) else "[{}]").format(", ".join(items))
            if len(items) == len(value)
            else None
        )
    return None


def _refusal(message: str, path: str) -> InputError:
    error = InputError(message)
    error.field = path or None
    return error
