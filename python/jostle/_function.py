"""A Python function as a force."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, checked, vectors
from ._errors import InputError
from ._frame import Box

_COMPONENTS = ([0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2])


class Function:
    """Checks what a user's function gives, and keeps what it raises for the caller of the step."""

    def __init__(
        self, function: Callable[[Array, Box], tuple[Any, ...]], has_virial: bool, failures: list[BaseException]
    ) -> None:
        self._function, self._has_virial, self._failures = function, has_virial, failures
        self._latest: tuple[Array, _core._Bounds, object] | None = None

    def __call__(self, positions: Array, bounds: "_core._Bounds") -> object:
        # An observation asks again for what the step has had, and a learned potential is slow.
        if self._latest and self._latest[1] == bounds and np.array_equal(self._latest[0], positions):
            return self._latest[2]
        try:
            self._latest = positions, bounds, self._evaluate(positions.reshape(-1, 3).copy(), Box._of(bounds))
        except BaseException as error:  # noqa: BLE001
            self._failures.append(error)
            return None
        return self._latest[2]

    def _evaluate(self, positions: Array, box: Box) -> object:
        count, given = len(positions), self._function(positions, box)
        if not isinstance(given, tuple) or len(given) != 2 + self._has_virial:
            wanted = (
                "(energy, forces, virial)" if self._has_virial else "(energy, forces), or be added with `virial=True`"
            )
            raise InputError(f"a force's function must return {wanted}")
        virial = checked("virial", given[2], (3, 3)) if self._has_virial else np.zeros((3, 3))
        energy, forces = float(checked("energy", given[0], ())), vectors("forces", given[1], count)
        return energy, forces.flatten(), ((virial + virial.T) / 2)[_COMPONENTS].tolist()
