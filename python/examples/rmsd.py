"""Takes a protein from a PDB file through a run in water, and plots the RMSD of its backbone.

    python rmsd.py [PDB [STEPS]]

OpenMM gives it a force field, and MDAnalysis reads the trajectory. By default it is the villin that comes with OpenMM.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import MDAnalysis
from MDAnalysis.analysis import rms
from openmm import app

import jostle
import jostle.scene as s

path = sys.argv[1] if sys.argv[1:] else str(Path(app.__file__).with_name("data") / "test.pdb")
steps = int(sys.argv[2]) if sys.argv[2:] else 500_000

pdb = app.PDBFile(path)
field = app.ForceField("amber14-all.xml", "amber14/tip3p.xml")
model = app.Modeller(pdb.topology, pdb.positions)
if sum(residue.name == "HOH" for residue in model.topology.residues()) < 1000:
    model.addHydrogens(field)
    model.addSolvent(field, padding=1.2)
system = field.createSystem(model.topology, app.PME, 0.9, app.HBonds)

run = [
    s.Minimize(steps=min(500, steps)),
    s.Npt(steps=steps, dt=0.002, temperature=300, tau=1, pressure=1, tau_p=2, compressibility=4.5e-5),
]
output = [s.Trajectory(path="protein.xtc", every=max(steps // 200, 10))]
with jostle.from_openmm(system, model.topology, model.positions, run=run, output=output) as simulation:
    jostle.write("protein.pdb", simulation.frame())
    simulation.run()

rmsd = rms.RMSD(MDAnalysis.Universe("protein.pdb", "protein.xtc"), select="backbone").run().results.rmsd
plt.plot(rmsd[:, 1], rmsd[:, 2])
plt.xlabel("time (ps)")
plt.ylabel("RMSD of the backbone (Å)")
plt.savefig("rmsd.png")
