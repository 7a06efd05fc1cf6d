"""Finds the elastic constants of Stillinger-Weber silicon through ASE, and plots its phonons."""

import tempfile

import matplotlib.pyplot as plt
import numpy as np
from ase import units
from ase.build import bulk
from ase.filters import FrechetCellFilter
from ase.optimize import BFGS
from ase.phonons import Phonons

import jostle
import jostle.scene as s

calculator = jostle.ase.Calculator([s.StillingerWeber()])
crystal = bulk("Si", a=5.45)
crystal.calc = calculator
BFGS(FrechetCellFilter(crystal), logfile=None).run(fmax=1e-6)


def stress(strain: float, row: int, column: int) -> np.ndarray:
    """In GPa, with the atoms relaxed in the strained cell."""
    deformation = np.eye(3)
    deformation[row, column] += strain
    strained = crystal.copy()
    strained.calc = calculator
    strained.set_cell(crystal.cell @ deformation, scale_atoms=True)
    BFGS(strained, logfile=None).run(fmax=1e-7)
    return np.array(strained.get_stress() / units.GPa)


stretch, shear = ((stress(1e-3, *part) - stress(-1e-3, *part)) / 2e-3 for part in [(0, 0), (1, 2)])
print(f"C11 = {stretch[0]:.1f}, C12 = {stretch[1]:.1f}, C44 = {shear[3]:.1f} GPa")

with tempfile.TemporaryDirectory() as folder:
    phonons = Phonons(crystal, calculator, supercell=(5, 5, 5), delta=0.01, name=folder)
    phonons.run()
    phonons.read(acoustic=True)
bands = phonons.get_band_structure(crystal.cell.bandpath("GXWKGL", npoints=200), verbose=False)
bands.plot(emin=0, emax=0.08, ylabel="energy (eV)")
plt.savefig("silicon.png")
