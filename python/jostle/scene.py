"""The words of a scene, as in `Lattice(kind=Fcc, density=0.8, repeat=(5, 5, 5), species="A")`.

Each has the name and the fields that the manual gives it. What a scene file writes as `(a: 1)` or `{"a": 1}` is a dict.
The classes are made from the library's own definitions as this module is imported.
"""

from ._words import Word, all_uses, docstring

__all__ = ["Word"]

for _name, _uses in all_uses().items():
    globals()[_name] = type(_name, (Word,), {"__doc__": docstring(_uses), "__module__": __name__})
    __all__ += [_name]  # noqa: PLE0604
