"""The words of a scene, with their fields, as the library describes them."""

import json
import keyword
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from . import _core

#: Each record and kind by name. `Spec::schema` in the Rust library gives the layout.
TYPES: dict[str, Any] = json.loads(_core.schema())


@dataclass(frozen=True)
class Use:
    """One meaning of a word. It holds either `fields` or one `value` with no name."""

    word: str
    doc: str
    fields: list[dict[str, Any]]
    value: Any = None


class Word:
    """What a scene writes as `Word(...)`. One with nothing in its brackets needs none: `Fcc` is `Fcc()`."""

    def __init__(self, *value: object, **fields: object) -> None:
        if len(value) + bool(fields) > 1:
            raise TypeError(f"`{type(self).__name__}` takes fields by name, or one value with no name")
        self._value = value
        #: What was given. Change it before the scene is loaded.
        self.fields: dict[str, Any] = fields

    def __repr__(self) -> str:
        parts = [*map(repr, self._value), *(f"{name}={value!r}" for name, value in self.fields.items())]
        return f"{type(self).__name__}({', '.join(parts)})"


def spelled(name: str) -> str:
    """A field's name in Python."""
    return name + "_" * keyword.iskeyword(name)


def definition(description: Any) -> dict[str, Any]:
    return TYPES[description["named"]] if isinstance(description, dict) and "named" in description else {}


def uses(description: Any) -> Iterator[Use]:
    """The words that a value of this type can start with."""
    own = definition(description)
    others = [field for field in own.get("fields", []) if field["name"]]
    for kind in (field for field in own.get("fields", []) if not field["name"]):
        yield from (Use(use.word, use.doc, use.fields + others) for use in uses(kind["type"]))
    for variant in own.get("variants", []):
        fields = definition(variant["type"]).get("fields")
        if variant["word"] is None:
            yield from uses(variant["type"])
        elif fields is None:
            yield Use(variant["word"], variant["doc"], [], variant["type"])
        else:
            yield Use(variant["word"], variant["doc"], fields)


def all_uses() -> dict[str, list[Use]]:
    """By word. A kind that is only ever a part of a record has that record's fields too."""
    parts = {field["type"]["named"] for own in TYPES.values() for field in own.get("fields", []) if not field["name"]}
    parts |= {
        variant["type"]["named"]
        for own in TYPES.values()
        for variant in own.get("variants", [])
        if variant["word"] is None and any(uses(variant["type"]))
    }
    found = {
        "Scene": [Use("Scene", "All that a scene says. `jostle.load` checks and starts it.", TYPES["Spec"]["fields"])]
    }
    for use in (use for name in TYPES if name not in parts for use in uses({"named": name})):
        known = found.setdefault(use.word, [])
        known += [] if any((own.fields, own.value) == (use.fields, use.value) for own in known) else [use]
    return found


def docstring(meanings: list[Use]) -> str:
    def line(field: dict[str, Any]) -> str:
        default = {None: " Required.", "None": ""}.get(field["default"], f" The default is `{field['default']}`.")
        return f"{spelled(field['name'])}: {field['doc']}{default}"

    return "\n\n".join("\n".join([use.doc, *[""] * bool(use.fields), *map(line, use.fields)]) for use in meanings)
