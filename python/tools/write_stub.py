"""Prints `jostle/scene.pyi` from the definitions in the installed package. A test fails if the file differs."""

import textwrap
from typing import Any

from jostle._words import TYPES, Use, all_uses, docstring, spelled, uses

PLAIN = {"flag": "bool", "number": "float | str", "whole": "float | str", "text": "str", "path": "str | PathLike[str]"}
HEADING = """# Written by python/tools/write_stub.py.
# ruff: noqa
# fmt: off
import typing as _t
from collections.abc import Mapping, Sequence
from os import PathLike

from numpy.typing import NDArray

from ._frame import Frame
from ._words import Word as Word
"""
WORDS = all_uses()
named: dict[str, None] = {}


def annotation(description: Any) -> str:
    if isinstance(description, str):
        return PLAIN[description]
    ((form, inner),) = description.items()
    if form == "named":
        named[inner] = None
        return f"_{inner}"
    if form == "list":
        return f"Sequence[{annotation(inner)}] | NDArray[_t.Any]"
    parts = [annotation(part) for part in inner]
    return {"either": " | ".join(parts), "tuple": f"tuple[{', '.join(parts)}]", "map": f"Mapping[{', '.join(parts)}]"}[
        form
    ]


def alias(name: str) -> str:
    options = []
    for use in uses({"named": name}):
        is_bare = use.value is None and all(field["default"] for field in use.fields)
        options += [use.word, *[f"type[{use.word}]"] * is_bare]
    bare = [
        own["type"] for own in TYPES[name].get("variants", []) if own["word"] is None and not any(uses(own["type"]))
    ]
    options += [*map(annotation, bare), *["Frame"] * (name == "Builder")]
    return f"_{name}: _t.TypeAlias = {' | '.join(dict.fromkeys(options)) or 'Mapping[str, _t.Any]'}"


def signature(use: Use) -> str:
    fields = [
        f"{spelled(own['name'])}: {annotation(own['type'])}" + " | None = ..." * bool(own["default"])
        for own in use.fields
    ]
    parts = ["*", *fields] if fields else [f"value: {annotation(use.value)}", "/"] if use.value else []
    return f"    def __init__({', '.join(['self', *parts])}) -> None: ..."


def stub() -> str:
    lines = []
    for word, meanings in WORDS.items():
        lines += ["", f"class {word}(Word):", textwrap.indent(f'"""{docstring(meanings)}\n"""', "    ")]
        for own in (signatures := dict.fromkeys(map(signature, meanings))):
            lines += [*["    @_t.overload"] * (len(signatures) > 1), own]
    aliases: dict[str, str] = {}
    while missing := [name for name in named if name not in aliases]:
        aliases |= {name: alias(name) for name in missing}
    return "\n".join([HEADING, *aliases.values(), *lines, ""])


if __name__ == "__main__":
    print(stub(), end="")
