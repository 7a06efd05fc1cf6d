"""Copies of a system that run together."""

from __future__ import annotations

import json
import os
import weakref
from collections.abc import Callable
from typing import Any

from . import _core, _driving, _records
from ._errors import warn
from ._files import Folder, finish
from ._frame import Frame
from ._records import Log, Observation, Table


class Replicas:
    """The replicas of a scene, which `jostle.load` gives if it has any. Their files are opened at once.

    One that fails is stopped with a warning, and is `None` from then on. The others go on.
    """

    def __init__(
        self,
        scene: _core.Scene,
        device: tuple[str | None, str | None],
        out: str | os.PathLike[str] | None,
        overwrite: bool,
        resume: str | os.PathLike[str] | None,
    ) -> None:
        self._out = Folder(out)
        self._core = _core.Replicas(scene, device, out is not None, (self._out.path, overwrite, resume))
        self._log = Log()
        self._summary: dict[str, Any] | None = None
        self._finalizer = weakref.finalize(self, finish, self._core.finish, self._out)
        self._gather()

    def __enter__(self) -> Replicas:  # noqa: PYI034
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close() if kind is None else self._finalizer()

    def __len__(self) -> int:
        return self._core.count()

    def __repr__(self) -> str:
        return f"<{len(self)} replicas at step {self.step}>"

    def _gather(self) -> None:
        rows, notices = self._core.take_rows()
        self._log.add(rows)
        warn(notices)

    def run(
        self,
        steps: int | None = None,
        *,
        every: int | None = None,
        call: Callable[[Replicas], object] | None = None,
        progress: bool = True,
    ) -> None:
        """As `Simulation.run`, but not past the last stage."""
        try:
            _driving.drive(self._core, *_driving.check(steps, every, call), lambda: call and call(self), progress)
        finally:
            self._gather()

    @property
    def step(self) -> int:
        """The step that all have reached."""
        return self._core.moment()[0]

    @property
    def log(self) -> Table:
        """The rows of all, by column. `replica` and the columns `param_...` say whose a row is."""
        self._gather()
        return self._log.table()

    def observe(self, *, forces: bool = False, per_atom: bool = False) -> list[Observation | None]:
        """As `Simulation.observe`, for each."""
        return [seen and _records.observation(seen) for seen in self._core.observe(forces, per_atom)]

    def frames(self) -> list[Frame | None]:
        """The particles of each."""
        return [None if columns is None else Frame._of(columns) for columns in self._core.frames()]

    def close(self) -> dict[str, Any]:
        """Ends the run, and gives the summary of `jostle run --json`. It and each of its `replicas` have `tables` too."""
        if self._summary is None:
            self._finalizer.detach()
            text, warnings, tables = self._core.finish()
            self._summary = summary = json.loads(text)
            for part, own in zip([summary, *summary["replicas"], *summary.get("combined", [])], tables, strict=True):
                part["tables"] = _records.tables(own)
            self._gather()
            warn(warnings + summary.get("refusals", []))
        return self._summary
