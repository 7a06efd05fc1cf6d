import os
from pathlib import Path

import numpy as np
import openmm
import pytest
from openmm import app, unit

import jostle.scene as s

GPU = os.environ.get("JOSTLE_TEST_DEVICE", "llvmpipe")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["reference", GPU])
def device(request):
    return request.param


@pytest.fixture
def repository():
    return Path(__file__).parents[2]


@pytest.fixture
def melt():
    """Makes a scene of 256 Lennard-Jones particles, with any fields replaced."""
    usual = {
        "units": s.Lj,
        "species": {"A": {"mass": 1}},
        "particles": [s.Lattice(kind=s.Fcc, density=0.8, repeat=(4, 4, 4), species="A")],
        "velocities": s.Temperature(1.5),
        "forces": [s.LennardJones(cutoff=2.5, shift=True, coeffs={("A", "A"): {"epsilon": 1, "sigma": 1}})],
        "run": [s.Nve(steps=100, dt=0.004)],
        "output": [s.Thermo(every=10)],
    }
    return lambda **fields: s.Scene(**usual | fields)


@pytest.fixture(scope="session")
def peptide():
    """Makes a model and its force field: the villin that comes with OpenMM, in this water or in none."""

    def make(water, files, **box):
        pdb, field = app.PDBFile(str(Path(app.__file__).with_name("data") / "test.pdb")), app.ForceField(*files)
        model = app.Modeller(pdb.topology, pdb.positions)
        model.delete([own for own in model.topology.residues() if own.name in ("HOH", "Cl", "CL")])
        if water:
            model.addSolvent(field, model=water, neutralize=False, **box)
        else:
            model.topology.setPeriodicBoxVectors(None)
        return model, field

    return make


@pytest.fixture
def openmm_answer():
    """Gives OpenMM's energy and forces, of which sites have none."""

    def answer(system, positions):
        context = openmm.Context(system, openmm.VerletIntegrator(0.001), openmm.Platform.getPlatform("Reference"))
        context.setPositions(positions)
        context.computeVirtualSites()
        state = context.getState(energy=True, forces=True)
        forces = np.array(state.getForces(asNumpy=True)._value)
        forces[[system.isVirtualSite(index) for index in range(len(forces))]] = 0
        return state.getPotentialEnergy().value_in_unit(unit.kilojoule_per_mole), forces

    return answer
