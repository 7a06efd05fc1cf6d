"""Particles at one moment, as arrays, and files of them."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, checked, vectors
from ._errors import Error, InputError, warn

#: An ångström and a femtosecond in each of the units.
_SIZES = {"Real": (1.0, 1.0), "Metal": (1.0, 1e-3), "Md": (0.1, 1e-3)}
_ARITIES = {"bonds": 2, "angles": 3, "dihedrals": 4, "impropers": 4}


class Box:
    """A box, from its three lengths or from its three edges as rows: the first along x, the second in the xy plane."""

    def __init__(self, edges: ArrayLike, origin: ArrayLike = (0, 0, 0), periodic: bool | Sequence[bool] = True) -> None:
        self.edges = checked("edges", np.diag(np.asarray(edges)) if np.ndim(edges) == 1 else edges, (3, 3)).copy()
        self.origin = checked("origin", origin, (3,)).copy()
        self.periodic: tuple[bool, ...] = tuple(map(bool, np.broadcast_to(periodic, 3)))
        if np.triu(self.edges, 1).any() or (self.lengths <= 0).any():
            raise InputError("a box has its first edge along x, its second in the xy plane, and positive lengths")

    @property
    def lengths(self) -> Array:
        """The first edge's x, the second's y and the third's z."""
        return self.edges.diagonal()

    def __repr__(self) -> str:
        return f"Box({self.edges.tolist()}, origin={self.origin.tolist()}, periodic={self.periodic})"

    @staticmethod
    def _of(bounds: _core._Bounds) -> Box:
        origin, (x, y, z), (xy, xz, yz), periodic = bounds
        return Box([[x, 0, 0], [xy, y, 0], [xz, yz, z]], origin, periodic)

    def _bounds(self) -> _core._Bounds:
        return (
            self.origin.tolist(),
            self.lengths.tolist(),
            self.edges[np.tril_indices(3, -1)].tolist(),
            list(self.periodic),
        )


@dataclass
class Tuples:
    """Bonds, angles, dihedrals or impropers."""

    #: For each, the places of its particles in the frame's arrays, from 0.
    indices: Array
    #: The name of each one's type, or one for all.
    types: str | Sequence[str] | Array


@dataclass
class Names:
    """What a file of biomolecules calls each atom. A name keeps its first four characters."""

    atoms: Array
    residues: Array
    residue_numbers: Array
    insertions: Array
    chains: Array


@dataclass(repr=False, eq=False)
class Frame:
    """Particles as arrays. Among a scene's `particles`, it is a builder like `File`. What is `None` is not known."""

    positions: Array
    #: The name of each one's species, or one for all.
    species: str | Sequence[str] | Array
    box: Box | None = None
    velocities: Array | None = None
    masses: Array | None = None
    charges: Array | None = None
    #: They must ascend. By default they count from 1.
    ids: Array | None = None
    molecules: Array | None = None
    #: How often each has crossed each edge of the box.
    images: Array | None = None
    #: The three diameters of ellipsoids.
    shapes: Array | None = None
    #: Quaternions (w, x, y, z).
    orientations: Array | None = None
    angular_momenta: Array | None = None
    bonds: Tuples | None = None
    angles: Tuples | None = None
    dihedrals: Tuples | None = None
    impropers: Tuples | None = None
    names: Names | None = None
    #: By species, the chemical symbol.
    elements: dict[str, str] = field(default_factory=dict)
    #: "Lj", "Real", "Metal" or "Md". A scene converts a frame that has units, and takes any other as it is.
    units: str | None = None
    dimensions: int = 3
    step: int = 0
    time: float = 0.0

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        return f"<Frame of {len(self)} particles at step {self.step}>"

    @property
    def unwrapped(self) -> Array:
        """The positions with each crossing of the box undone."""
        crossed = 0.0 if self.box is None or self.images is None else np.asarray(self.images) @ self.box.edges
        return np.asarray(np.add(self.positions, crossed))

    def in_units(self, units: str) -> Frame:
        """The same in other units. One that has none is taken to be in these."""
        if self.units in (None, units):
            return replace(self, units=units)
        if units not in _SIZES or self.units not in _SIZES:
            raise InputError(f"a frame in {self.units} units cannot be converted to {units}")
        length, time = (new / old for new, old in zip(_SIZES[units], _SIZES[self.units], strict=True))
        sizes = {
            "positions": length,
            "shapes": length,
            "velocities": length / time,
            "angular_momenta": length**2 / time,
        }
        scaled: dict[str, Any] = {
            name: size * np.asarray(own) for name, size in sizes.items() if (own := getattr(self, name)) is not None
        }
        box = self.box and Box(length * self.box.edges, length * self.box.origin, self.box.periodic)
        return replace(self, units=units, box=box, time=time * self.time, **scaled)

    def to_ase(self) -> Any:
        """As `ase.Atoms`. Reduced units stay as they are."""
        from ._neighbours import to_ase

        return to_ase(self)

    @staticmethod
    def from_ase(atoms: Any) -> Frame:
        """From `ase.Atoms`, in `Metal` units, turned so that the cell is a `Box`."""
        from ._neighbours import from_ase

        return from_ase(atoms)[0]

    def to_gsd(self) -> Any:
        """As `gsd.hoomd.Frame`, moved so that the centre of the box is at zero."""
        from ._neighbours import to_gsd

        return to_gsd(self)

    @staticmethod
    def from_gsd(frame: Any) -> Frame:
        """From `gsd.hoomd.Frame`."""
        from ._neighbours import from_gsd

        return from_gsd(frame)

    def to_mdanalysis(self) -> Any:
        """As `MDAnalysis.Universe`, with unwrapped positions. Reduced units stay as they are."""
        from ._neighbours import to_mdanalysis

        return to_mdanalysis(self)

    @staticmethod
    def from_mdanalysis(atoms: Any) -> Frame:
        """From the present frame of a `Universe` or an `AtomGroup`, in `Real` units."""
        from ._neighbours import from_mdanalysis

        return from_mdanalysis(atoms)

    @staticmethod
    def _of(columns: dict[str, Any]) -> Frame:
        given: dict[str, Any] = {name: columns[name] for name in ("masses", "charges", "ids", "molecules", "elements")}
        for name, width in {"velocities": 3, "images": 3, "shapes": 3, "orientations": 4, "angular_momenta": 3}.items():
            given[name] = columns[name].reshape(-1, width) if columns[name].size else None
        for name, arity in _ARITIES.items():
            indices, types, names = columns[name]
            given[name] = Tuples(indices.reshape(-1, arity).astype(int), np.array(names)[types]) if types.size else None
        given["names"] = Names(*map(np.array, zip(*columns["names"], strict=True))) if columns["names"] else None
        given["box"] = Box._of(columns["bounds"])
        given["units"], given["dimensions"], given["step"], given["time"] = columns["about"]
        given |= dict.fromkeys(columns.get("missing", []))
        return Frame(
            columns["positions"].reshape(-1, 3), np.array(columns["species_names"], str)[columns["species"]], **given
        )

    def _columns(self, asked: str | None = None) -> dict[str, Any]:
        units = asked or self.units or ("Real" if self.elements else "Lj")
        own = self.in_units(units)
        positions = vectors("positions", own.positions)
        count, turns = len(positions), own.shapes is not None or own.orientations is not None

        def column(name: str, usual: ArrayLike | None, *width: int, dtype: type = float) -> Array:
            if (given := getattr(own, name)) is None and usual is None:
                return np.empty(0, dtype)
            shape = (count, *width)
            return checked(
                name, np.broadcast_to(np.asarray(usual), shape) if given is None else given, shape, dtype
            ).ravel()

        low, high = (positions.min(0), positions.max(0)) if count else (np.zeros(3), np.zeros(3))
        columns: dict[str, Any] = {
            "units": units,
            "has_units": bool(asked or self.units),
            "dimensions": own.dimensions,
            "step": own.step,
            "time": own.time,
            "bounds": (own.box or Box(high - low + 2, low - 1, False))._bounds(),
            "has_box": own.box is not None,
            "elements": own.elements,
            "positions": positions.ravel(),
            "ids": column("ids", np.arange(1, count + 1), dtype=np.uint64),
            "molecules": column("molecules", 0, dtype=np.uint64),
            "images": column("images", 0, 3, dtype=np.int32),
            "masses": column("masses", None),
            "charges": column("charges", 0),
            "velocities": column("velocities", None, 3),
            "shapes": column("shapes", None, 3),
            "orientations": column("orientations", (1, 0, 0, 0) if turns else None, 4),
            "angular_momenta": column("angular_momenta", 0 if turns else None, 3),
            "names": []
            if own.names is None
            else list(zip(*(np.asarray(part).tolist() for part in vars(own.names).values()), strict=True)),
        }
        if len(columns["names"]) not in (0, count):
            raise InputError(f"`names` must have {count} of each")
        columns["species"], columns["species_names"] = numbered("species", own.species, count)
        for name, arity in _ARITIES.items():
            tuples = getattr(own, name) or Tuples(np.empty(0), [])
            indices = checked(name, tuples.indices, (None, arity), np.uint32)
            if (indices >= count).any():
                raise InputError(f"`{name}` names index {indices.max()}, but there are {count} particles")
            columns[name] = (indices.ravel(), *numbered(f"{name}.types", tuples.types, len(indices)))
        return columns


def numbered(what: str, names: str | Sequence[str] | Array, count: int) -> tuple[Array, list[str]]:
    """The number of each of `names` among the different ones, which are in the order that they first come."""
    given = np.full(count, names) if isinstance(names, str) else np.asarray(names, str)
    if given.shape != (count,):
        raise InputError(f"`{what}` must be one name or {count}, not {given.shape}")
    different, first, numbers = np.unique(given, return_index=True, return_inverse=True)
    return first.argsort().argsort()[numbers].astype(np.uint32), different[first.argsort()].tolist()


def read(path: str | os.PathLike[str], units: str | None = None) -> Iterator[Frame]:
    """Each frame of a file in any format that jostle reads, in the file's own units unless others are asked for."""
    frames = _core.Frames(path, units)

    def each() -> Iterator[Frame]:
        while (columns := frames.next()) is not None:
            warn(f"{path}: {message}" for message in columns["warnings"])
            yield Frame._of(columns)

    return each()


def write(path: str | os.PathLike[str], frames: Frame | Iterable[Frame], *, overwrite: bool = False) -> None:
    """Writes frames in the format that the name asks for. A file that exists is replaced only with `overwrite`."""
    target = Path(path).resolve()
    if target.exists() and not overwrite:
        raise InputError(f"{path} exists; give `overwrite=True` to replace it")
    # A failure must leave the old file whole.
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, Path(path).name)
        try:
            _core.write(draft, (own._columns() for own in ([frames] if isinstance(frames, Frame) else frames)))
        except Error as error:
            error.path = Path(path) if error.path == draft else error.path
            raise
        draft.replace(target)
