"""Molecular dynamics on any GPU, or on none.

`load` starts a scene, which is a file, the name of a built-in one, or a `Scene` of the words in `jostle.scene`.
"""

import importlib
import os
from types import ModuleType
from typing import TYPE_CHECKING

from . import _core, scene
from ._errors import DeviceError, Error, InputError, RunError, SceneWarning
from ._frame import Box, Frame, Names, Tuples, read, write
from ._load import load
from ._openmm import from_openmm
from ._picture import Picture
from ._records import Observation
from ._replicas import Replicas
from ._simulation import Simulation
from .scene import Scene

if TYPE_CHECKING:
    from . import ase as ase

__version__ = _core.VERSION
__all__ = [
    "Box",
    "DeviceError",
    "Error",
    "Frame",
    "InputError",
    "Names",
    "Observation",
    "Picture",
    "Replicas",
    "RunError",
    "Scene",
    "SceneWarning",
    "Simulation",
    "Tuples",
    "from_openmm",
    "load",
    "read",
    "scene",
    "write",
]

# Mesa's layer that sorts the adapters prints errors where there is no desktop session.
if "XDG_RUNTIME_DIR" not in os.environ:
    os.environ.setdefault("NODEVICE_SELECT", "1")


def __getattr__(name: str) -> ModuleType:
    # It needs ASE, which not everyone has.
    if name == "ase":
        return importlib.import_module(".ase", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
