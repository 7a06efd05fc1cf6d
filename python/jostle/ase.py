"""jostle's forces as a calculator for ASE."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from ase.calculators import calculator

from . import scene
from ._errors import InputError
from ._frame import Frame
from ._load import load
from ._neighbours import from_ase
from ._simulation import Simulation
from ._text import Ron

__all__ = ["Calculator"]

_TENSOR = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])


class Calculator(calculator.Calculator):
    """Energy, forces and stress in `Metal` units, which are ASE's. Each element is a species.

    forces: A scene's `forces`, as a list of the words of `jostle.scene` or as RON text.
    device: As for `jostle.load`. The default is the CPU, which is exact and quickest for small cells.
    precision: On a GPU. Optimisers and finite differences need the default, "double".
    fields: Further fields of the scene.
    """

    implemented_properties: ClassVar[list[str]] = ["energy", "free_energy", "forces", "stress"]

    def __init__(
        self,
        forces: str | Sequence[scene.Word],
        *,
        device: str | int | None = "reference",
        precision: str = "double",
        **fields: Any,
    ) -> None:
        super().__init__()
        self._fields: dict[str, Any] = {"forces": Ron(forces) if isinstance(forces, str) else list(forces), **fields}
        self._device, self._precision = device, precision
        self._loaded: tuple[object, Simulation] | None = None

    def calculate(
        self, atoms: Any = None, properties: Any = None, system_changes: Any = calculator.all_changes
    ) -> None:
        super().calculate(atoms, properties, system_changes)
        atoms = self.atoms
        if (atoms.pbc & ~atoms.cell.any(1)).any():
            raise InputError("the atoms are periodic along an edge of length zero")
        frame, turn = from_ase(atoms)
        frame.velocities = None
        seen = self._simulation(frame).observe(forces=True)
        self.results = {"energy": seen.potential, "free_energy": seen.potential, "forces": seen.forces @ turn.T}
        if atoms.cell.rank == 3:
            stress = -turn @ seen.virial[_TENSOR] @ turn.T / atoms.cell.volume
            self.results["stress"] = stress[[0, 1, 2, 1, 0, 0], [0, 1, 2, 2, 2, 1]]

    def _simulation(self, frame: Frame) -> Simulation:
        """The last one with a new state, if it is of the same atoms."""
        identity = (list(frame.species), np.asarray(frame.charges).tolist(), frame.box and frame.box.periodic)
        if self._loaded and self._loaded[0] == identity:
            self._loaded[1].set_state(box=frame.box, positions=frame.positions, images=np.zeros((len(frame), 3)))
        else:
            whole = scene.Scene(units=scene.Metal, particles=[frame], **self._fields)
            self._loaded = identity, load(whole, device=self._device, precision=self._precision)
        return self._loaded[1]
