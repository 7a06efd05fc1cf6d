"""From a scene to a simulation."""

import os
from collections.abc import Mapping
from typing import Any

from . import _core
from ._errors import warn
from ._replicas import Replicas
from ._simulation import Simulation
from ._text import Text
from .scene import Scene


def load(
    scene: str | os.PathLike[str] | Scene,
    params: Mapping[str, float] | None = None,
    *,
    device: str | int | None = None,
    precision: str | None = None,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = ".",
    overwrite: bool = False,
    resume: str | os.PathLike[str] | None = None,
) -> Simulation | Any:
    """Puts a scene on a device: a scene file, a file of particles, a built-in scene by name, or a `Scene`.

    It gives a `Simulation`, or `Replicas` if the scene has `replicas`.

    params, seed, precision: These replace the scene's own. The precision is "single", "mixed" or "double".
    device: Part of a GPU's name, its index, or "reference" for the CPU. By default the best GPU, or else the CPU.
    out: The folder for the scene's outputs. With `None` no files are kept, and logs and measurements still come back.
    overwrite: Whether the files of another run may be replaced.
    resume: A checkpoint to go on from.
    """
    if isinstance(scene, Scene):
        text, units = Text(scene.fields), scene.fields.get("units")
        name = (units if isinstance(units, type) else type(units)).__name__
        # Units that are none of the four are for the library to refuse.
        frames = [(path, frame._columns(name)) for path, frame in text.frames if name in ("Lj", "Real", "Metal", "Md")]
        with text.blamed():
            built = _core.Scene.parse(str(text), dict(params or {}), seed, frames)
        text.warn(built.warnings())
    else:
        built = _core.Scene.load(scene, dict(params or {}), seed, resume)
        warn(built.warnings())
    adapter = None if device is None else str(device)
    if built.has_replicas():
        return Replicas(built, (adapter, precision), out, overwrite, resume)
    simulation = Simulation(_core.Simulation(built, adapter, precision, out is not None), out, overwrite)
    if resume is not None:
        simulation.resume(resume)
    return simulation
