"""One system on a device."""

from __future__ import annotations

import json
import os
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _driving, _records, scene
from ._arrays import Array, checked, vectors
from ._errors import Error, InputError, warn
from ._files import Folder, finish
from ._frame import Box, Frame, numbered
from ._function import Function
from ._picture import Picture
from ._records import Log, Observation, Table
from ._text import Text
from ._words import Word


class Simulation:
    """A system on a device, with its stages and outputs. `jostle.load` makes one.

    Arrays are copies, in ascending id and in the scene's units: assign to `positions` to move particles. No file is
    touched before the first `run`. `close`, the end of a `with` block or the end of the program finishes the files.
    """

    def __init__(self, core: _core.Simulation, out: str | os.PathLike[str] | None, overwrite: bool) -> None:
        self._core, self._overwrite = core, overwrite
        self._out = Folder(out)
        self._log, self._writes_files = Log(), core.writes_files()
        self._samples: list[dict[str, Table]] = []
        self._failures: list[BaseException] = []
        self._finalizer = weakref.finalize(self, finish, core.finish, self._out)

    def __enter__(self) -> Simulation:  # noqa: PYI034
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close() if kind is None else self._finalizer()

    def __len__(self) -> int:
        return int(self._about()["particles"])

    def __repr__(self) -> str:
        return f"<Simulation of {len(self)} particles at step {self.step}, on {self.device}>"

    def _about(self) -> dict[str, Any]:
        return dict(json.loads(self._core.about()))

    def _text(self, **fields: object) -> Text:
        """A scene for the sake of some of its fields, in which numbers mean what they do in this one."""
        about = self._about()
        return Text(
            {
                "units": getattr(scene, about["units"]),
                "dimensions": about["dimensions"],
                "params": about["params"],
                "particles": [],
                **fields,
            }
        )

    @contextmanager
    def _calling_functions(self) -> Iterator[None]:
        """Raises what a force's function did, in place of the failed step that it led to."""
        self._failures.clear()
        try:
            yield
        except Error:
            if self._failures:
                raise self._failures[0] from None
            raise

    def run(
        self,
        steps: int | Word | Sequence[Word] | None = None,
        *,
        every: int | None = None,
        call: Callable[[Simulation], object] | None = None,
        progress: bool = True,
    ) -> None:
        """Takes so many steps, or by default those that the stages have left. Past the last stage, that one goes on.

        Given a stage or a list of them, it ends the present stage and runs those in place of all later ones.
        `call` gets the simulation at each multiple of `every` steps. Ctrl-C stops it between two steps, and it can go on.
        """
        if not self._finalizer.alive:
            raise InputError("the simulation has been closed")
        is_count = not isinstance(steps, Word | Sequence)
        count, every = _driving.check(None if isinstance(steps, Word | Sequence) else steps, every, call)
        with self._calling_functions():
            if not is_count:
                text = self._text(run=[steps] if isinstance(steps, Word) else steps)
                with text.blamed():
                    text.warn(self._core.go_on_with(str(text)))
            elif not self._about()["stages"]:
                raise InputError("there is no stage to run; give one, as in `run(Nve(steps=1000, dt=0.005))`")
            warn(self._core.start(self._out.path, self._overwrite, None))
            try:
                _driving.drive(self._core, count, every, lambda: call and call(self), progress)
            except BaseException:
                self._recover()
                raise
            self._core.flush()

    def _recover(self) -> None:
        """A run that has failed takes no more steps. If it has no files, another can take over from its last good one."""
        self._gather()
        try:
            self._core.advance_towards(0)
            self._core.flush()
        except Error:
            if not self._writes_files:
                self._core.abandon()

    def observe(self, *, forces: bool = False, per_atom: bool = False) -> Observation:
        """Energies, temperature and pressure; and each particle's force, or its energy and virial too."""
        with self._calling_functions():
            return _records.observation(self._core.observe(forces, per_atom))

    @property
    def step(self) -> int:
        """The steps taken."""
        return self._core.moment()[0]

    @property
    def time(self) -> float:
        """The simulated time."""
        return self._core.moment()[2]

    @property
    def device(self) -> str:
        """The GPU's name, or "reference" for the CPU."""
        return str(self._about()["device"])

    @property
    def units(self) -> str:
        """One of "Lj", "Real", "Metal" and "Md"."""
        return str(self._about()["units"])

    @property
    def ids(self) -> Array:
        """The particles' ids, which ascend."""
        return self._core.ids()

    @property
    def positions(self) -> Array:
        """An (N, 3) array. `frame().unwrapped` undoes the crossings of the box."""
        return self._core.positions().reshape(-1, 3)

    @positions.setter
    def positions(self, positions: ArrayLike) -> None:
        self.set_state(positions=positions)

    @property
    def velocities(self) -> Array:
        """An (N, 3) array."""
        with self._calling_functions():
            return self._core.velocities().reshape(-1, 3)

    @velocities.setter
    def velocities(self, velocities: ArrayLike) -> None:
        self.set_state(velocities=velocities)

    @property
    def forces(self) -> Array:
        """An (N, 3) array."""
        return self.observe(forces=True).forces

    @property
    def box(self) -> Box:
        """The box. A new one leaves the particles where they are; `set_state` changes both at once."""
        return Box._of(self._core.bounds())

    @box.setter
    def box(self, box: Box) -> None:
        self.set_state(box=box)

    def set_state(
        self,
        *,
        box: Box | None = None,
        positions: ArrayLike | None = None,
        images: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        orientations: ArrayLike | None = None,
        angular_momenta: ArrayLike | None = None,
    ) -> None:
        """Replaces those parts of the state that are given. They are as in a `Frame`."""
        count = len(self)
        given = {
            "positions": positions,
            "velocities": velocities,
            "orientations": orientations,
            "angular_momenta": angular_momenta,
        }
        parts = {
            name: checked(name, own, (count, 4 if name == "orientations" else 3)).ravel()
            for name, own in given.items()
            if own is not None
        }
        crossings = None if images is None else checked("images", images, (count, 3), np.int32).ravel()
        with self._calling_functions():
            self._core.write_state(box._bounds() if box else None, crossings, parts)

    def frame(self) -> Frame:
        """All that is known of the particles now."""
        with self._calling_functions():
            return Frame._of(self._core.frame())

    def select(self, selection: str | Word) -> Array:
        """Whether each particle is in a selection: one of the scene's by name, or one such as `Atoms("CA")`."""
        text = self._text(selections={"select": selection})
        with text.blamed(), self._calling_functions():
            members, warnings = self._core.select(str(text))
        text.warn(warnings)
        return members

    @property
    def globals(self) -> Mapping[str, float]:
        """The present values of the forces' globals. `set_global` changes one."""
        return MappingProxyType(self._about()["globals"])

    def set_global(self, name: str, value: float) -> None:
        """Gives a global this value in every force."""
        with self._calling_functions():
            self._core.set_global(name, value)

    def add_particles(
        self, species: str | Sequence[str], positions: ArrayLike, velocities: ArrayLike | None = None
    ) -> Array:
        """Adds particles of species that the scene has, and gives their ids."""
        places = vectors("positions", positions)
        moves = np.zeros_like(places) if velocities is None else vectors("velocities", velocities, len(places))
        numbers, names = numbered("species", species, len(places))
        with self._calling_functions():
            ids = self._core.add_particles([names[number] for number in numbers], places.ravel(), moves.ravel())
        self._core.forget_painter()
        return np.array(ids, np.uint64)

    def remove_particles(self, ids: ArrayLike) -> None:
        """Removes the particles with these ids, and their bonds. The others keep their ids."""
        if np.asarray(ids).dtype == bool:
            raise InputError("this takes ids; for a mask, give `simulation.ids[mask]`")
        with self._calling_functions():
            self._core.remove_particles(checked("ids", np.atleast_1d(ids), (None,), np.uint64).tolist())
        self._core.forget_painter()

    def add_force(
        self, function: Callable[[Array, Box], tuple[Any, ...]], *, name: str = "function", virial: bool = False
    ) -> None:
        """Adds a force that is `function(positions, box)`, which returns the energy and an (N, 3) array of forces.

        With `virial` it acts between the particles, and returns Σ r⊗f too, as a (3, 3) array. Without, it counts as a
        field: it adds nothing to the pressure, and a barostat refuses it.
        """
        with self._calling_functions():
            self._core.add_force(name, Function(function, virial, self._failures), virial)

    def _gather(self, records: tuple[str, _core._Tables] | None = None) -> None:
        rows, samples = records or self._core.take_records()
        self._log.add(rows)
        self._samples += [_records.tables(samples)] if samples else []

    @property
    def log(self) -> Table:
        """The rows of `Thermo` so far, by column, as `pandas.DataFrame` takes them."""
        self._gather()
        return self._log.table()

    @property
    def measurements(self) -> dict[str, Table]:
        """By the name of its file, each measurement so far, in the same way."""
        self._gather()
        names = dict.fromkeys(name for part in self._samples for name in part)
        series = {name: _records.joined(part[name] for part in self._samples if name in part) for name in names}
        return series | _records.tables(self._core.tables())

    @property
    def averages(self) -> list[dict[str, Any]]:
        """For each stage its means with their errors, and the results of its `measurements`."""
        return list(json.loads(self._core.averages()))

    def checkpoint(self) -> None:
        """Writes the scene's `Checkpoint` outputs now."""
        with self._calling_functions():
            warn(self._core.start(self._out.path, self._overwrite, None))
            self._core.checkpoint()

    def resume(self, checkpoint: str | os.PathLike[str]) -> None:
        """Goes to a checkpoint's step. The simulation must be as the first one was before it ran."""
        with self._calling_functions():
            warn(self._core.start(self._out.path, self._overwrite, checkpoint))

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes a scene file that goes on from here, with every change made so far."""
        if Path(path).exists() and not overwrite:
            raise InputError(f"{path} exists; give `overwrite=True` to replace it")
        self._core.save(path)

    def close(self) -> None:
        """Ends the run: writes the last row, tables and checkpoint, and unlocks the files. It can still be looked at."""
        if self._finalizer.detach():
            with self._calling_functions():
                warnings, records = self._core.finish()
            self._gather(records)
            warn(warnings)

    def _pixels(self, size: tuple[int, int], view: Mapping[str, object]) -> bytes:
        text = self._text(view=view)
        with text.blamed(), self._calling_functions():
            return self._core.picture(size, str(text) if view else None)

    def picture(self, size: tuple[int, int] = (640, 480), **view: object) -> Picture:
        """Draws it. Fields of a scene's `view`, such as `color_by=Speed`, take the place of the scene's own view."""
        return Picture(_core.png_of(size, [self._pixels(size, view)], 1))

    def animate(
        self, steps: int, every: int, size: tuple[int, int] = (480, 360), rate: int = 20, **view: object
    ) -> Picture:
        """Runs, and draws the start and every so many steps, to be shown at `rate` pictures a second."""
        pictures, rate = [self._pixels(size, view)], _driving.count("rate", rate, 1)
        self.run(steps, every=every, call=lambda _: pictures.append(self._pixels(size, view)))
        return Picture(_core.png_of(size, pictures, rate))

    def _repr_png_(self) -> bytes | None:
        try:
            return self.picture().png
        except Error:
            # With no driver to draw, a notebook falls back on the text.
            return None
