"""The files of GROMACS, Amber and the Protein Data Bank, against the programs that read and write them."""

from pathlib import Path

import MDAnalysis
import numpy as np
import openmm
import parmed
import pytest
from openmm import app

import jostle
import jostle.scene as s

AMBER14 = ["amber14-all.xml", "amber14/tip3p.xml"]


@pytest.fixture(scope="module")
def solvated(peptide):
    return peptide("tip3p", AMBER14, boxShape="dodecahedron", padding=0.5)


def test_mdanalysis_finds_the_protein_whole_in_an_xtc_with_the_original_topology(solvated):
    model, field = solvated
    system = field.createSystem(model.topology, app.PME, 0.9, app.HBonds)
    # The protein lies across a corner of the box.
    positions = np.array(model.positions._value) - np.mean(model.positions._value[:500], 0)
    app.PDBFile.writeFile(model.topology, model.positions, "start.pdb")
    output = [s.Trajectory(path=name, every=5) for name in ("run.xtc", "run.gro")]
    run = [s.Minimize(steps=10), s.Nve(steps=10, dt=0.001)]
    with jostle.from_openmm(system, model.topology, positions, run=run, output=output) as simulation:
        simulation.run()
    universe, bonds = (
        MDAnalysis.Universe("start.pdb", "run.xtc"),
        np.array([[a.index, b.index] for a, b in model.topology.bonds()]),
    )
    assert [frame.time for frame in universe.trajectory] == pytest.approx([0, 0, 0, 0.005, 0.01])
    for frame, xtc, gro in zip(
        universe.trajectory, jostle.read("run.xtc", "Real"), jostle.read("run.gro", "Real"), strict=True
    ):
        assert np.linalg.norm(np.diff(frame.positions[bonds], axis=1), axis=2).max() < 2.1
        assert (
            np.abs(xtc.positions - frame.positions).max() < 1e-4 and np.abs(gro.positions - xtc.positions).max() < 0.011
        )
        assert xtc.box.edges == pytest.approx(frame.triclinic_dimensions, abs=1e-3) and xtc.step == gro.step
    apart = (xtc.positions / 10 - simulation.positions) @ np.linalg.inv(simulation.box.edges)
    assert np.abs(apart - apart.round()).max() < 3e-4
    assert np.abs(gro.velocities * 1000 / 10 - simulation.velocities).max() < 1e-4


@pytest.mark.parametrize(("count", "extent"), [(1, 10), (9, 10), (10, 10), (3000, 30), (300, 9e3), (300, 3e5)])
def test_xtc_files_of_any_size_go_both_ways(count, extent):
    random = np.random.default_rng(count)
    # Atoms come in close threes, as in water, which the format packs in runs.
    positions = np.repeat(random.uniform(-extent, extent, (count, 3)), 3, 0)[:count] + random.normal(0, 0.6, (count, 3))
    universe = MDAnalysis.Universe.empty(count, trajectory=True)
    universe.atoms.positions, universe.dimensions = positions, [20, 21, 22, 80, 85, 70]
    universe.atoms.write("theirs.xtc")
    (frame,) = jostle.read("theirs.xtc", "Real")
    assert frame.positions == pytest.approx(universe.load_new("theirs.xtc").atoms.positions, rel=1e-6, abs=1e-5)
    if extent > 1e4:
        with pytest.raises(jostle.InputError, match="too far out"):
            jostle.write("ours.xtc", frame)
    else:
        jostle.write("ours.xtc", frame)
        assert universe.load_new("ours.xtc").atoms.positions == pytest.approx(positions, abs=0.007)


def test_gro_and_mmcif_give_the_atoms_of_the_pdb_file(solvated):
    model, _ = solvated
    app.PDBFile.writeFile(model.topology, model.positions, "a.pdb")
    app.PDBxFile.writeFile(model.topology, model.positions, "a.cif")
    MDAnalysis.Universe("a.pdb").atoms.write("a.gro")
    (pdb,), (cif,), (gro,) = (jostle.read(f"a.{extension}", "Real") for extension in ("pdb", "cif", "gro"))
    for frame in (cif, gro):
        assert (
            np.abs(frame.positions - pdb.positions).max() < 0.006
            and np.abs(frame.box.edges - pdb.box.edges).max() < 0.01
        )
        for part in ("atoms", "residues", "residue_numbers"):
            assert (getattr(frame.names, part) == getattr(pdb.names, part)).all(), part
        assert (frame.masses == pdb.masses).all() and (frame.molecules == pdb.molecules).all()
    assert (cif.names.chains == pdb.names.chains).all()
    jostle.write("b.gro", cif)
    assert np.abs(np.array(app.GromacsGroFile("b.gro").positions._value) - cif.positions / 10).max() < 6e-4


def to_amber(model, field, method):
    """Writes the files, and gives their velocities in Å/ps."""
    system = field.createSystem(
        model.topology, method, 0.9, **({"flexibleConstraints": True} if method is app.PME else {})
    )
    structure = parmed.openmm.load_topology(model.topology, system, model.positions)
    for water in (own for own in structure.residues if own.name == "HOH"):
        # Amber's rigid water has a bond between its hydrogens, and one to its extra point.
        oxygen, first, second, *points = water.atoms
        for point in points:
            # ParmEd would write its own class of extra point twice.
            point.name, point.__class__ = "EPW", parmed.Atom
        for pair, length in [((first, second), 1.5139), *(((oxygen, point), 0.125) for point in points)]:
            # OpenMM leaves a spring on the point, which would pull wherever the coordinates are rounded.
            structure.bond_types.append(parmed.BondType(0, length, list=structure.bond_types))
            structure.bonds.append(parmed.Bond(*pair, type=structure.bond_types[-1]))
    structure.velocities = velocities = np.random.default_rng(1).normal(0, 3, structure.coordinates.shape)
    for name in ("a.rst7", "a.ncrst", "a.prmtop"):
        structure.save(name)
    return velocities


@pytest.mark.parametrize(
    ("water", "files", "box"),
    [
        (None, ["amber19-all.xml"], {}),
        ("tip3p", AMBER14, {"boxShape": "octahedron", "padding": 0.4}),
        ("tip4pew", ["amber14-all.xml", "amber14/tip4pew.xml"], {"boxSize": (3.6, 3.2, 3.0)}),
    ],
    ids=["cmap", "octahedron", "four-site"],
)
@pytest.mark.filterwarnings("ignore::jostle.SceneWarning")
def test_amber_s_files_give_the_energy_that_openmm_finds_in_them(peptide, openmm_answer, water, files, box):
    method = app.PME if water else app.NoCutoff
    velocities = to_amber(*peptide(water, files, **box), method)
    coordinates = app.AmberInpcrdFile("a.rst7")
    topology = app.AmberPrmtopFile("a.prmtop", periodicBoxVectors=coordinates.boxVectors)
    system = topology.createSystem(method, 0.9, app.HBonds, ewaldErrorTolerance=1e-6)
    assert water or any(isinstance(force, openmm.CMAPTorsionForce) for force in system.getForces())
    energy, forces = openmm_answer(system, coordinates.positions)

    def scene(path):
        builder = s.Amber(prmtop="a.prmtop", coordinates=path, tolerance=1e-6)
        return s.Scene(units=s.Md, particles=[builder], run=[s.Minimize(steps=3)])

    simulation = jostle.load(scene("a.rst7"), device="reference")
    assert simulation.observe().potential == pytest.approx(energy, rel=2e-6, abs=0.02)
    assert np.linalg.norm(simulation.forces - forces) < 2e-5 * np.linalg.norm(forces)
    assert simulation.select(s.Atoms("CA")).sum() == 35
    simulation.run()

    (text,), (binary,) = jostle.read("a.rst7", "Md"), jostle.read("a.ncrst", "Md")
    assert np.abs(text.positions - binary.positions).max() < 1e-7
    for frame in (text, binary):
        assert np.abs(frame.velocities - velocities / 10).max() < 1e-5
    assert jostle.load(scene("a.ncrst"), device="reference").observe().potential == pytest.approx(energy, rel=1e-5)


@pytest.mark.filterwarnings("ignore::jostle.SceneWarning")
def test_no_damage_to_a_file_is_more_than_an_error(peptide):
    model, field = peptide(None, ["amber19-all.xml"])
    to_amber(model, field, app.NoCutoff)
    app.PDBxFile.writeFile(model.topology, model.positions, "a.cif")
    for name in ("a.xtc", "a.gro"):
        jostle.write(name, jostle.read("a.cif"))
    random = np.random.default_rng(21)

    def read(path):
        if path.suffix == ".prmtop":
            return jostle.load(
                s.Scene(units=s.Real, particles=[s.Amber(prmtop=path, coordinates="a.rst7")]), device="reference"
            )
        return list(jostle.read(path))

    for extension in ("xtc", "gro", "cif", "rst7", "ncrst", "prmtop"):
        whole, path, refused = Path(f"a.{extension}").read_bytes(), Path(f"damaged.{extension}"), 0
        for trial in range(60):
            data = bytearray(whole)
            for place in random.integers(len(data) if trial % 2 else 900, size=3):
                data[place] = random.choice([*b"-9. \n\xff\0"])
            path.write_bytes(data[: random.integers(len(data))] if trial % 3 == 0 else data)
            try:
                read(path)
            except jostle.InputError as error:
                assert error.path or error.field
                refused += 1
        assert refused >= 15, extension


def test_a_file_that_states_no_units_gains_none():
    Path("plain.xyz").write_text("1\n\nAr 1 2 3\n")
    jostle.write("again.xyz", jostle.read("plain.xyz"))
    (frame,) = jostle.read("again.xyz")
    assert (frame.units, frame.box, frame.positions.tolist()) == (None, None, [[1, 2, 3]])


@pytest.mark.filterwarnings("ignore:.*alternate")
def test_mmcif_as_the_data_bank_writes_it():
    columns = (
        "group_PDB type_symbol label_atom_id label_alt_id label_comp_id label_asym_id label_seq_id Cartn_x Cartn_y "
    )
    columns += "Cartn_z auth_seq_id auth_asym_id pdbx_PDB_model_num"
    rows = [
        'ATOM O "O5\'" A DG A 1 1 0 0 7 B',
        'ATOM O "O5\'" B DG A 1 2 0 0 7 B',
        "HETATM CA CA . CA C . 3 0 0\n101 B",
    ]
    text = (
        "data_x\n_struct.title\n;loop_ _atom_site.x\n;\n_cell.length_a 1\n_cell.length_b 1\n_cell.length_c 1\nloop_\n"
    )
    text += "".join(f"_atom_site.{name}\n" for name in columns.split())
    Path("x.cif").write_text(text + "".join(f"{row} {model} # note\n" for model in (1, 2) for row in rows))
    _, frame = jostle.read("x.cif")
    assert (frame.box, frame.positions[:, 0].tolist(), frame.species.tolist()) == (None, [1, 3], ["O", "Ca"])
    names = frame.names
    assert [own.tolist() for own in (names.atoms, names.residue_numbers, names.chains)] == [
        ["O5'", "CA"],
        [7, 101],
        ["B", "B"],
    ]
