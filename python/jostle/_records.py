"""Observations, logs and tables."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._arrays import Array

#: Columns by name, as `pandas.DataFrame` takes them.
Table: TypeAlias = dict[str, Array]

_COMPONENTS = ("xx", "yy", "zz", "xy", "xz", "yz")
_TOTALS = ("step", "time", "temperature", "potential", "kinetic", "total", "pressure", "volume", "conserved")
_PREFIXES = {"terms": "energy", "variables": "variable", "derivatives": "derivative", "params": "param"}


@dataclass(frozen=True, eq=False)
class Observation:
    """A simulation at one step. Energies are totals, and tensors are xx, yy, zz, xy, xz, yz."""

    step: int
    time: float
    temperature: float
    potential: float
    kinetic: float
    total: float
    #: What a thermostat conserves in place of `total`, where it has such a quantity.
    conserved: float | None
    pressure: float
    volume: float
    #: The energy of each force.
    terms: dict[str, float]
    variables: dict[str, float]
    derivatives: dict[str, float]
    params: dict[str, float] = field(repr=False)
    pressure_tensor: Array = field(repr=False)
    #: Σ r⊗f, without the kinetic part and the constraint forces.
    virial: Array = field(repr=False)
    #: These have a row for each particle if they were asked for, and else none.
    forces: Array = field(repr=False)
    torques: Array = field(repr=False)
    atom_energy: Array = field(repr=False)
    atom_virial: Array = field(repr=False)


def observation(observed: "_core._Observed") -> Observation:
    text, (forces, torques, energy, virial) = observed
    seen = json.loads(text)
    seen |= {name: np.array(seen[name]) for name in ("pressure_tensor", "virial")}
    seen |= {"forces": forces.reshape(-1, 3), "torques": torques.reshape(-1, 3)}
    seen |= {"atom_energy": energy, "atom_virial": virial.reshape(-1, 6)}
    return Observation(**{own.name: seen[own.name] for own in fields(Observation)})


def tables(given: "_core._Tables") -> dict[str, Table]:
    return {
        name: dict(zip(columns, rows.reshape(-1, len(columns) or 1).T, strict=False)) for name, columns, rows in given
    }


class Log:
    """Thermo rows, under the names of a log file's columns. A row that lacks a column has NaN there."""

    def __init__(self) -> None:
        self._columns: dict[str, list[float]] = {name: [] for name in _TOTALS}

    def add(self, text: str) -> None:
        for seen in json.loads(text):
            row = {name: seen[name] for name in (*_TOTALS, "particles", "replica") if seen[name] is not None}
            row |= {f"virial_{name}": value for name, value in zip(_COMPONENTS, seen["virial"], strict=True)}
            row |= {f"{prefix}_{name}": value for key, prefix in _PREFIXES.items() for name, value in seen[key].items()}
            count = len(self._columns["step"])
            self._columns |= {name: [np.nan] * count for name in row if name not in self._columns}
            for name, column in self._columns.items():
                column.append(row.get(name, np.nan))

    def table(self) -> Table:
        return {name: np.array(column) for name, column in self._columns.items()}


def joined(parts: Iterable[Table]) -> Table:
    columns: dict[str, list[Any]] = {}
    for part in parts:
        for name, values in part.items():
            columns.setdefault(name, []).append(values)
    return {name: np.concatenate(values) for name, values in columns.items()}
