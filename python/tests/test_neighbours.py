"""ASE, OpenMM, gsd and MDAnalysis."""

import ase.build
import ase.calculators.eam
import ase.calculators.lj
import ase.eos
import ase.filters
import ase.optimize
import gsd.hoomd
import MDAnalysis
import numpy as np
import openmm
import pytest
from openmm import app

import jostle
import jostle.scene as s


def test_the_calculator_agrees_with_ase_s_own_in_any_cell(device):
    forces = "[LennardJones(cutoff: 7, shift: true, coeffs: {(Ar, Ar): (epsilon: 0.01, sigma: 3.4)})] // argon"
    calculator = jostle.ase.Calculator(forces, device=device)
    crystal, mirrored, slab, cluster = (ase.build.bulk("Ar", a=5.3).repeat((2, 2, 1)) for _ in range(4))
    mirrored.set_cell(-mirrored.cell[:] * 1.04, scale_atoms=True)
    slab.pbc, cluster.pbc, cluster.cell = (True, False, True), False, None
    for atoms in (crystal, mirrored, slab, cluster, cluster.copy()):
        atoms.rattle(0.1)
        atoms.rotate(37, (1, 2, 3), rotate_cell=True)
        own = ase.calculators.lj.LennardJones(epsilon=0.01, sigma=3.4, rc=7)
        for name in ["energy", "forces"] + ["stress"] * bool(atoms.cell.rank == 3):
            assert calculator.get_property(name, atoms) == pytest.approx(own.get_property(name, atoms), abs=1e-9)


def test_optimisers_and_the_equation_of_state_find_stillinger_and_weber_s_silicon():
    atoms = ase.build.bulk("Si", a=5.6)
    atoms.rattle(0.05)
    atoms.calc = jostle.ase.Calculator([s.StillingerWeber])
    assert ase.optimize.BFGS(ase.filters.FrechetCellFilter(atoms), logfile=None).run(fmax=1e-5, steps=200)
    volume, energy, modulus = ase.eos.calculate_eos(atoms, eps=0.01).fit()
    # The bonds are at the minimum of the pair term, 2^(1/6) σ, and each atom has two of depth ε.
    assert (4 * volume) ** (1 / 3) == pytest.approx(4 / 3**0.5 * 2 ** (1 / 6) * 2.0951, rel=1e-4)
    assert (energy / 2, modulus / ase.units.GPa) == pytest.approx((-2 * 2.1683, 101.4), rel=1e-3)


def test_a_table_of_eam_is_read_beside_the_script(repository):
    path = repository / "tests/reference/eam-setfl/alloy.eam.alloy"
    atoms = ase.build.bulk(path.read_text().splitlines()[3].split()[1], "fcc", a=3.7, cubic=True)
    atoms.rattle(0.05)
    atoms.calc = jostle.ase.Calculator(f'[Eam(path: "{path}")]')
    own = ase.calculators.eam.EAM(potential=str(path))
    assert atoms.get_forces() == pytest.approx(own.get_forces(atoms), abs=1e-3)


@pytest.mark.parametrize("water", ["tip3p", "tip4pew"])
def test_a_system_of_openmm_has_its_energy_and_names(peptide, openmm_answer, water):
    model, field = peptide(water, ["amber14-all.xml", f"amber14/{water}.xml"], boxSize=(3.6, 3.2, 3.0))
    system = field.createSystem(model.topology, app.CutoffPeriodic, 0.9, app.HBonds)
    energy, forces = openmm_answer(system, model.positions)
    simulation = jostle.from_openmm(system, model.topology, model.positions, device="reference")
    assert simulation.observe().potential == pytest.approx(energy, rel=1e-7)
    assert simulation.forces == pytest.approx(forces, rel=1e-5, abs=1e-2)
    atoms = list(model.topology.atoms())
    for selection, holds in [
        (s.Atoms(["CA", "HB*"]), lambda atom: atom.name == "CA" or atom.name.startswith("HB")),
        (s.Not(s.Residues("HOH")), lambda atom: atom.residue.name != "HOH"),
        (
            s.All([s.Chains(atoms[0].residue.chain.id), s.ResidueNumbers([(2, 4)])]),
            lambda atom: 1 <= atom.residue.index <= 3,
        ),
    ]:
        assert simulation.select(selection).tolist() == [holds(atom) for atom in atoms]
    with pytest.warns(jostle.SceneWarning) as caught:
        simulation.select(s.Residues("ALAA"))
    assert "did you mean `ALA`" in str(caught[0].message)


@pytest.mark.parametrize(
    ("barostat", "moves"),
    [
        (openmm.MonteCarloBarostat(2000, 250), [True, True, True]),
        (openmm.MonteCarloAnisotropicBarostat((1, 1, 2000), 250, False, False, True), [False, False, True]),
        (openmm.MonteCarloMembraneBarostat(2000, 0, 250, 0, 1), [True, True, False]),
    ],
)
def test_a_barostat_becomes_the_stage(barostat, moves):
    model, field = app.Modeller(app.Topology(), []), app.ForceField("tip3p.xml")
    model.addSolvent(field, boxSize=(2, 2, 2))
    system = field.createSystem(model.topology, app.PME, 0.8)
    system.addForce(openmm.XmlSerializer.clone(barostat))
    forces = system.getNumForces()
    simulation = jostle.from_openmm(system, model.topology, model.positions, openmm.VerletIntegrator(0.001))
    assert simulation.observe().temperature == pytest.approx(250, rel=1e-3) and system.getNumForces() == forces
    simulation.run(100)
    assert (np.abs(simulation.box.lengths - 2) > 1e-9).tolist() == moves and simulation.time == pytest.approx(0.1)


@pytest.fixture
def chains():
    builder = s.Chains(count=5, length=6, species={"C": 0.5, "O": 0.5}, bond="b", bond_length=1.5)
    scene = s.Scene(
        units=s.Real,
        box={"lengths": (12, 13, 14), "tilt": (2, -1, 3)},
        species={"C": {"charge": 0.5}, "O": {"charge": -0.5}},
        particles=[builder],
        velocities=s.Temperature(300),
        forces=[s.HarmonicBond(coeffs={"b": {"k": 100, "r0": 1.4}})],
    )
    return jostle.load(scene, device="reference")


def test_frames_go_to_other_programs_and_come_back(chains):
    frame, kinetic = chains.frame(), chains.observe().kinetic
    atoms, universe = frame.to_ase(), frame.to_mdanalysis()
    assert atoms.get_kinetic_energy() == pytest.approx(kinetic * ase.units.kcal / ase.units.mol, rel=1e-6)
    assert universe.bonds.values() == pytest.approx(1.5, rel=1e-4)
    with gsd.hoomd.open("own.gsd", "w") as file:
        file.append(frame.to_gsd())
    with gsd.hoomd.open("own.gsd") as file:
        from_gsd = jostle.Frame.from_gsd(file[0])
    centre = frame.box.edges.sum(0) / 2
    assert from_gsd.unwrapped + centre == pytest.approx(frame.unwrapped, abs=1e-4)
    for back in (from_gsd, jostle.Frame.from_ase(atoms), jostle.Frame.from_mdanalysis(universe)):
        again = jostle.load(s.Scene(units=s.Real, particles=[back]), device="reference")
        assert again.observe().kinetic == pytest.approx(kinetic, rel=1e-5)
        assert again.box.edges == pytest.approx(frame.box.edges, abs=1e-4)
        assert (again.frame().species == frame.species).all() and again.frame().charges == pytest.approx(frame.charges)
    part = jostle.Frame.from_mdanalysis(universe.atoms[6:12])
    assert sorted(part.bonds.indices.tolist()) == [[index, index + 1] for index in range(5)]
    jostle.write("chains.data", frame)
    assert len(MDAnalysis.Universe("chains.data").bonds) == 25
