"""Writes OpenMM systems of one peptide into a folder, and prints the energies and forces of each, a line apiece."""

import json
import os
import sys
from pathlib import Path

import openmm as mm
from openmm import app, unit

os.chdir(sys.argv[1])


def load_protein():
    """The villin headpiece that comes with OpenMM, without its water."""
    pdb = app.PDBFile(str(Path(app.__file__).parent / "data" / "test.pdb"))
    model = app.Modeller(pdb.topology, pdb.positions)
    model.delete([residue for residue in pdb.topology.residues() if len(residue) <= 3])
    model.topology.setPeriodicBoxVectors([[3.6, 0, 0], [0.5, 3.5, 0], [-0.4, 0.7, 3.4]] * unit.nanometer)
    with open("peptide.pdb", "w") as file:
        app.PDBFile.writeFile(model.topology, model.positions, file)
    return app.PDBFile("peptide.pdb")


def add_term(system, force, declare, add, term, **parameters):
    for name in parameters:
        getattr(force, declare)(name)
    getattr(force, add)(*term, list(parameters.values()))
    force.addGlobalParameter("g", 1.5)
    system.addForce(force)


def with_custom_terms(system):
    torsion = mm.RBTorsionForce()
    torsion.addTorsion(0, 4, 6, 9, 9.3, 12.2, -13.1, -3.1, 26.2, -31.5)
    system.addForce(torsion)
    improper = mm.CustomTorsionForce("k*min(dtheta, 2*pi-dtheta)^2; dtheta = abs(theta-theta0);pi = 3.141593;")
    add_term(system, improper, "addPerTorsionParameter", "addTorsion", (0, 4, 6, 9), k=80, theta0=3)
    add_term(system, mm.CustomAngleForce("g*k*theta^2"), "addPerAngleParameter", "addAngle", (0, 4, 6), k=7)
    add_term(system, mm.CustomExternalForce("g*(x-x0)^2+y*z"), "addPerParticleParameter", "addParticle", (5,), x0=2)
    nonbonded = next(force for force in system.getForces() if isinstance(force, mm.NonbondedForce))
    pair = mm.CustomNonbondedForce("g*c(t1, t2)*(cutoff-r)^2 + w1*w2/r; ")
    pair.addTabulatedFunction("c", mm.Discrete2DFunction(2, 2, [0.1, 0.2, 0.2, 0.4]))
    for name, value in {"g": 1.5, "cutoff": 0.8}.items():
        pair.addGlobalParameter(name, value)
    for name in "tw":
        pair.addPerParticleParameter(name)
    for index in range(system.getNumParticles()):
        pair.addParticle([index % 2, 0.1 * (index % 3)])
    for index in range(nonbonded.getNumExceptions()):
        pair.addExclusion(*nonbonded.getExceptionParameters(index)[:2])
    pair.setNonbondedMethod(pair.CutoffPeriodic)
    pair.setCutoffDistance(0.8)
    system.addForce(pair)
    return system


def with_compound_term(system):
    force = mm.CustomCompoundBondForce(3, "g*k*distance(p1, p3)*angle(p1, p2, p3) + z2")
    add_term(system, force, "addPerBondParameter", "addBond", ([0, 4, 6],), k=3)
    return system


def report(name, system, tolerance=1e-9):
    for group, force in enumerate(system.getForces()):
        force.setForceGroup(group)
    Path(f"{name}.xml").write_text(mm.XmlSerializer.serialize(system))
    context = mm.Context(system, mm.VerletIntegrator(0.001), mm.Platform.getPlatformByName("Reference"))
    context.setPositions(PROTEIN.positions)
    terms = {}
    for group, force in enumerate(system.getForces()):
        energy = context.getState(energy=True, groups={group}).getPotentialEnergy()
        terms[force.getName()] = terms.get(force.getName(), 0) + energy.value_in_unit_system(unit.md_unit_system)
    forces = context.getState(forces=True).getForces().value_in_unit_system(unit.md_unit_system)
    bonds = PROTEIN.topology.getNumBonds()
    print(json.dumps({"name": name, "tolerance": tolerance, "bonds": bonds, "terms": terms, "forces": forces}))


PROTEIN = load_protein()
AMBER, CHARMM = app.ForceField("amber19/protein.ff19SB.xml"), app.ForceField("charmm36.xml")
PERIODIC = {"nonbondedMethod": app.CutoffPeriodic, "nonbondedCutoff": 0.9}
SWITCHED = PERIODIC | {"switchDistance": 0.7, "useDispersionCorrection": True}
EWALD = PERIODIC | {"nonbondedMethod": app.PME, "ewaldErrorTolerance": 1e-5, "constraints": app.HBonds}

report("amber-ewald", AMBER.createSystem(PROTEIN.topology, **EWALD), tolerance=1e-4)
report("amber-switched", with_custom_terms(AMBER.createSystem(PROTEIN.topology, **SWITCHED)))
report("custom", with_compound_term(AMBER.createSystem(PROTEIN.topology, nonbondedMethod=app.NoCutoff)))
# OpenMM integrates this correction numerically, to five digits.
report("charmm", CHARMM.createSystem(PROTEIN.topology, **SWITCHED), tolerance=1e-6)
