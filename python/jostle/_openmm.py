"""OpenMM's objects as a simulation."""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from . import scene
from ._arrays import vectors
from ._errors import InputError, warn
from ._frame import Frame, Names, write
from ._load import load
from ._simulation import Simulation

#: Water's, in 1/bar. It sets only how fast the volume relaxes.
_COMPRESSIBILITY = 4.5e-5


def from_openmm(
    system: Any,
    topology: Any,
    positions: Any,
    integrator: Any = None,
    *,
    device: str | int | None = None,
    out: str | os.PathLike[str] | None = ".",
    overwrite: bool = False,
    resume: str | os.PathLike[str] | None = None,
    **fields: Any,
) -> Simulation | Any:
    """A simulation of an OpenMM `System` in `Md` units, with the names of its `Topology` and its default box.

    Its stage follows the `integrator`, and is `Npt` if the system has a barostat. With neither, it is `Langevin` at
    300 K. The time step is by default 2 fs with constraints, and else 0.5 fs. `fields` are further fields of the scene,
    such as `output`, or a `run` in place of that stage. The other arguments are those of `load`.
    """
    import openmm

    system = openmm.XmlSerializer.clone(system)
    baths = []
    for index in reversed(range(system.getNumForces())):
        force = system.getForce(index)
        if type(force).__name__.endswith(("Barostat", "Thermostat")):
            baths += [openmm.XmlSerializer.clone(force)] if getattr(force, "getFrequency", lambda: 1)() else []
            system.removeForce(index)
    stage = _stage(system, baths, integrator)
    if "run" in fields and type(stage) is scene.Npt and not any(type(own) is scene.Npt for own in fields["run"]):
        warn(["the system has a barostat, but `run` has no `Npt` stage"])
    usual: dict[str, Any] = {"run": [stage], "velocities": scene.Temperature(stage.fields.get("temperature", 0.0))}
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "system.xml"), Path(folder, "positions.xyz")
        files[0].write_text(openmm.XmlSerializer.serialize(system), encoding="utf-8")
        write(files[1], _frame(topology, positions))
        whole = scene.Scene(
            units=scene.Md, particles=[scene.OpenMm(system=files[0], positions=files[1])], **usual | fields
        )
        return load(whole, device=device, out=out, overwrite=overwrite, resume=resume)


def _plain(value: Any) -> Any:
    """In nanometres, picoseconds, kelvins and bars."""
    from openmm import unit

    if not unit.is_quantity(value):
        return [_plain(item) for item in value] if isinstance(value, list) else value
    return (
        value.value_in_unit(unit.bar)
        if value.unit.is_compatible(unit.bar)
        else value.value_in_unit_system(unit.md_unit_system)
    )


def _frame(topology: Any, positions: Any) -> Frame:
    def names(atom: Any) -> tuple[str, str, int, str, str]:
        own = atom.residue
        number = int(own.id) if str(own.id).removeprefix("-").isdecimal() else own.index + 1
        return atom.name, own.name, number, own.insertionCode, str(own.chain.id)

    atoms = list(topology.atoms())
    species = [atom.element.symbol if atom.element else "X" for atom in atoms]
    places = vectors("positions", _plain(positions), len(atoms))
    return Frame(places, species, names=Names(*map(np.array, zip(*map(names, atoms), strict=True))), units="Md")


def _stage(system: Any, baths: list[Any], integrator: Any) -> scene.Word:
    import openmm

    dt = _plain(integrator.getStepSize()) if integrator else 0.002 if system.getNumConstraints() else 0.0005
    temperatures = [integrator.getTemperature()] if hasattr(integrator, "getTemperature") else []
    temperatures += [bath.getDefaultTemperature() for bath in baths]
    fields: dict[str, Any] = {"steps": 0, "dt": dt, "temperature": _plain([*temperatures, 300.0][0]), "tau": 1.0}
    kind: Any = scene.Langevin
    if isinstance(integrator, openmm.LangevinIntegrator | openmm.LangevinMiddleIntegrator):
        friction = _plain(integrator.getFriction())
        kind, fields["tau"] = (scene.Langevin, 1 / friction) if friction else (scene.Nve, 1.0)
    elif isinstance(integrator, openmm.NoseHooverIntegrator):
        kind, fields["tau"] = scene.NoseHoover, 1 / _plain(integrator.getCollisionFrequency())
    elif isinstance(integrator, openmm.VerletIntegrator):
        kind = scene.Langevin if baths else scene.Nve
    elif integrator is not None:
        raise InputError(f"jostle has no stage for a `{type(integrator).__name__}`; give `run` in its place")
    if barostats := [bath for bath in baths if type(bath).__name__.endswith("Barostat")]:
        return scene.Npt(**fields, **_pressure(barostats[0]), tau_p=2.0, compressibility=_COMPRESSIBILITY)
    stage: scene.Word = scene.Nve(steps=0, dt=dt) if kind is scene.Nve else kind(**fields)
    return stage


def _pressure(barostat: Any) -> dict[str, Any]:
    import openmm

    pressure = _plain(barostat.getDefaultPressure())
    if isinstance(barostat, openmm.MonteCarloAnisotropicBarostat):
        moves = barostat.getScaleX(), barostat.getScaleY(), barostat.getScaleZ()
        return {"pressure": {axis: own for axis, own, is_free in zip("xyz", pressure, moves, strict=True) if is_free}}
    if isinstance(barostat, openmm.MonteCarloMembraneBarostat):
        if barostat.getDefaultSurfaceTension()._value or barostat.getZMode() == barostat.ConstantVolume:
            raise InputError(
                "jostle has no barostat with a surface tension or a constant volume; remove it, and give `run`"
            )
        coupling = scene.SemiIsotropic if barostat.getXYMode() == barostat.XYIsotropic else scene.PerAxis
        axes = "xyz" if barostat.getZMode() == barostat.ZFree else "xy"
        return {"pressure": dict.fromkeys(axes, pressure), "coupling": coupling}
    is_flexible = isinstance(barostat, openmm.MonteCarloFlexibleBarostat)
    return {"pressure": pressure, "coupling": scene.Flexible if is_flexible else None}
