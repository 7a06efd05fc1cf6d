"""Writes OpenMM systems of a peptide and of eight beads into a folder, and prints the energies and forces of each, a line apiece."""

import json
import os
import random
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


def beads(method):
    """Eight charged beads in a tilted box, with two exceptions."""
    system, nonbonded = mm.System(), mm.NonbondedForce()
    system.setDefaultPeriodicBoxVectors([2.4, 0, 0], [0.5, 2.3, 0], [-0.4, 0.7, 2.2])
    for index in range(8):
        system.addParticle(12)
        nonbonded.addParticle(0.3 * (-1) ** index, 0.2, 0.5)
    nonbonded.addException(0, 1, 0, 1, 0)
    nonbonded.addException(2, 5, 0.4, 0.3, 0.2)
    nonbonded.setNonbondedMethod(method)
    nonbonded.setEwaldErrorTolerance(1e-6)
    system.addForce(nonbonded)
    return system


def with_long_terms(system, periodic):
    """One term of each kind, with arms longer than half the box."""
    bond, angle, torsion = mm.HarmonicBondForce(), mm.HarmonicAngleForce(), mm.PeriodicTorsionForce()
    bond.addBond(0, 7, 1.6, 20)
    angle.addAngle(1, 2, 3, 1.0, 30)
    torsion.addTorsion(2, 3, 4, 5, 2, 0.4, 20)
    cmap = mm.CMAPTorsionForce()
    cmap.addTorsion(cmap.addMap(6, [knot * knot % 7 for knot in range(36)]), 0, 1, 2, 3, 1, 2, 3, 4)
    umbrella = mm.CustomBondForce("5*(r-1.6)^2")
    umbrella.addBond(1, 6)
    compound = mm.CustomCompoundBondForce(
        4,
        "distance(p1,p4)*angle(p1,p2,p3) + pointdistance(x1,y1,z1,(x2+x3)/2,y2,z3)^2"
        " + 3*pointangle(x1,y1,z1,x2,y2,z2,x4,y4,z4) + 7*sin(pointdihedral(x1,y1,z1,x2,y2,z2,x3,y3,z3,x4,y4,z4))",
    )
    compound.addBond([3, 5, 6, 0])
    system.getForce(0).setExceptionsUsePeriodicBoundaryConditions(periodic)
    for force in bond, angle, torsion, cmap, umbrella, compound:
        force.setUsesPeriodicBoundaryConditions(periodic)
        system.addForce(force)
    return system


def with_formulas(system):
    """The functions and the names that are OpenMM's own."""
    restraint = mm.CustomExternalForce("k*periodicdistance(x, y, z, x1, y0, z0)^2 + g*periodicdistance(0,0,z,0,0,z0)")
    add_term(system, restraint, "addPerParticleParameter", "addParticle", (5,), k=9, x1=-4.1, y0=3.3, z0=5.2)
    functions = "sec(t) + csc(t) + cot(t) + square(r) + cube(r) + recip(r) + ceil(r)*r + delta(n-2)*r + delta(r)"
    names = "pi*a.b*g; a.b = r; r = 2*r; t = 0.1*r; t = 7; pi = 3; unused = unknown"
    bond = mm.CustomBondForce(f"{functions} + {names}")
    add_term(system, bond, "addPerBondParameter", "addBond", (2, 4), n=2, x1=4)
    nonbonded = system.getForce(0)
    # Between the distances at which it is probed, this is not Lennard-Jones.
    well = mm.CustomNonbondedForce("1e-5/r^12 - 1e-3/r^6 - h1*h2*step(r-0.6)*step(0.605-r)")
    well.addPerParticleParameter("w")
    well.addComputedValue("h", "3*u; u = sqrt(w)")
    grouped = mm.CustomNonbondedForce("w1*w2*u; u = 1/r")
    grouped.addPerParticleParameter("w")
    grouped.addInteractionGroup([0, 2, 6, 7], range(2, 8))
    grouped.addInteractionGroup([6], [1, 7])
    for force in well, grouped:
        for index in range(8):
            force.addParticle([1 + index % 2])
        for index in range(nonbonded.getNumExceptions()):
            force.addExclusion(*nonbonded.getExceptionParameters(index)[:2])
        force.setNonbondedMethod(nonbonded.getNonbondedMethod())
        system.addForce(force)
    return system


def report(name, system, tolerance=1e-9, source=None):
    """Without a `source` of positions, the case takes them from a serialised state."""
    for group, force in enumerate(system.getForces()):
        force.setForceGroup(group)
    Path(f"{name}.xml").write_text(mm.XmlSerializer.serialize(system))
    context = mm.Context(system, mm.VerletIntegrator(0.001), mm.Platform.getPlatformByName("Reference"))
    case = {"name": name, "tolerance": tolerance, "positions": source or f"{name}-state.xml", "terms": {}}
    if system.getNumParticles() == len(SCATTERED):
        context.setPositions(SCATTERED)
        # As after a run at constant pressure.
        context.setPeriodicBoxVectors(*(0.97 * edge for edge in system.getDefaultPeriodicBoxVectors()))
    else:
        context.setPositions(PROTEIN.positions)
        case["bonds"] = PROTEIN.topology.getNumBonds()
        case["elements"] = [atom.element.symbol for atom in PROTEIN.topology.atoms()]
    Path(f"{name}-state.xml").write_text(mm.XmlSerializer.serialize(context.getState(positions=True)))
    for group, force in enumerate(system.getForces()):
        energy = context.getState(energy=True, groups={group}).getPotentialEnergy()._value
        case["terms"][force.getName()] = case["terms"].get(force.getName(), 0) + energy
    case["forces"] = context.getState(forces=True).getForces().value_in_unit_system(unit.md_unit_system)
    print(json.dumps(case))


random.seed(3)
SCATTERED = [[random.uniform(-1.5, 3.5) for _ in range(3)] for _ in range(7)]
SCATTERED.append([SCATTERED[6][0] + 0.602, *SCATTERED[6][1:]])
PROTEIN = load_protein()
AMBER, CHARMM = app.ForceField("amber19/protein.ff19SB.xml"), app.ForceField("charmm36.xml")
PERIODIC = {"nonbondedMethod": app.CutoffPeriodic, "nonbondedCutoff": 0.9}
SWITCHED = PERIODIC | {"switchDistance": 0.7, "useDispersionCorrection": True}
EWALD = PERIODIC | {"nonbondedMethod": app.PME, "ewaldErrorTolerance": 1e-5, "constraints": app.HBonds}

report("amber-ewald", AMBER.createSystem(PROTEIN.topology, **EWALD), 1e-4, "peptide.pdb")
report("amber-switched", with_custom_terms(AMBER.createSystem(PROTEIN.topology, **SWITCHED)), source="peptide.pdb")
report("heavy", with_compound_term(AMBER.createSystem(PROTEIN.topology, hydrogenMass=4 * unit.amu)))
# OpenMM integrates this correction numerically, to five digits.
report("charmm", CHARMM.createSystem(PROTEIN.topology, **SWITCHED), 1e-6, "peptide.pdb")
report("plain-terms", with_long_terms(beads(mm.NonbondedForce.PME), periodic=False), 1e-5)
report("periodic-terms", with_long_terms(beads(mm.NonbondedForce.CutoffPeriodic), periodic=True))
report("formulas", with_formulas(beads(mm.NonbondedForce.CutoffPeriodic)))
report("formulas-in-vacuum", with_formulas(beads(mm.NonbondedForce.NoCutoff)))
