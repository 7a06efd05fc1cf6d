"""Prints what OpenMM makes of each PDB file: its atoms, chains and bonds, and the system that Amber14 gives it."""

import json
import sys

from openmm import app, unit

FIELD = app.ForceField("amber14-all.xml", "amber14/tip3p.xml")

for path in sys.argv[1:]:
    pdb = app.PDBFile(path)
    positions = pdb.getPositions(asNumpy=True, frame=pdb.getNumFrames() - 1).value_in_unit(unit.angstrom)
    bonds = {tuple(sorted((first.index, second.index))) for first, second in pdb.topology.bonds()}
    seen = {
        "atoms": [
            [a.name, a.element.symbol, a.residue.name, a.residue.id, a.residue.chain.id] for a in pdb.topology.atoms()
        ],
        "bonds": sorted(bonds),
        "longest bond": max(sum((positions[a] - positions[b]) ** 2) ** 0.5 for a, b in bonds),
        "particles": FIELD.createSystem(pdb.topology).getNumParticles(),
    }
    print(json.dumps(seen))
