"""Exceptions and warnings."""

import os
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path


class Error(Exception):
    """What went wrong, where, and with which particles."""

    #: The file at fault, and the line and column in it.
    path: Path | None = None
    line: int | None = None
    column: int | None = None
    #: The part of a scene that was built in Python, such as `forces[1].cutoff`.
    field: str | None = None
    #: The ids of the particles at fault.
    particles: tuple[int, ...] = ()

    @property
    def message(self) -> str:
        """The cause, without the place."""
        return super().__str__()

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line, self.column) if part is not None) or self.field
        return f"{place}: {self.message}" if place else self.message


class InputError(Error, ValueError):
    """A scene, a file or an argument is wrong, or asks for what the device lacks."""


class RunError(Error, RuntimeError):
    """The simulation blew up, or its output could not be written."""


class DeviceError(Error, RuntimeError):
    """The GPU ran out of memory, or was lost."""


class SceneWarning(UserWarning):
    """Something is allowed, but likely a mistake."""


def from_core(
    kind: str, message: str, place: tuple[Path, int | None, int | None] | None, field: str | None, particles: list[int]
) -> Error:
    error = {"Input": InputError, "Device": DeviceError}.get(kind, RunError)(message)
    error.path, error.line, error.column = place or (None, None, None)
    error.field, error.particles = field, tuple(particles)
    return error


def warn(messages: Iterable[str]) -> None:
    """Warns at the user's own line, however deep in the package the caller is."""
    for message in messages:
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__)):
            level, frame = level + 1, frame.f_back
        warnings.warn(message, SceneWarning, stacklevel=level)
