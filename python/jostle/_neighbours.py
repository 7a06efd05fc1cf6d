"""Frames to and from ASE, gsd and MDAnalysis. Each is imported only when it is needed."""

from typing import Any

import numpy as np

from ._arrays import Array
from ._frame import Box, Frame, Names, Tuples, numbered

_TUPLES = ("bonds", "angles", "dihedrals", "impropers")


def _species(frame: Frame) -> list[str]:
    return [str(name) for name in np.broadcast_to(np.asarray(frame.species), len(frame))]


def _physical(frame: Frame, units: str) -> Frame:
    return frame if frame.units == "Lj" else frame.in_units(units)


def to_ase(frame: Frame) -> Any:
    import ase.data
    import ase.units

    own = _physical(frame, "Metal")
    symbols = [
        own.elements.get(name, name if name in ase.data.atomic_numbers and own.units != "Lj" else "X")
        for name in _species(own)
    ]
    atoms = ase.Atoms(symbols, own.positions, masses=own.masses)
    if own.box:
        atoms.cell, atoms.pbc = own.box.edges, own.box.periodic
        atoms.set_celldisp(own.box.origin)
    if own.charges is not None and np.any(own.charges):
        atoms.set_initial_charges(own.charges)
    if own.velocities is not None:
        atoms.set_velocities(np.asarray(own.velocities) / (1 if own.units == "Lj" else 1000 * ase.units.fs))
    if symbols != _species(own):
        atoms.new_array("name", np.array(_species(own)))
    return atoms


def from_ase(atoms: Any) -> tuple[Frame, Array]:
    """The frame, and the rotation that took the atoms there: a row of theirs times it is a row of the frame's."""
    import ase.units

    cell = np.array(atoms.cell.complete())
    # The reverse of an edge makes the same lattice.
    cell[2] *= np.sign(np.linalg.det(cell)) or 1
    turn, upper = np.linalg.qr(cell.T)
    turn = turn * np.where(upper.diagonal() < 0, -1, 1)
    symbols = atoms.get_chemical_symbols()
    species = [str(name) for name in atoms.arrays.get("name", symbols)]
    frame = Frame(
        atoms.positions @ turn,
        species,
        Box(np.tril(cell @ turn), atoms.get_celldisp().ravel() @ turn, atoms.pbc)
        if atoms.cell.rank or atoms.pbc.any()
        else None,
        atoms.get_velocities() @ turn * 1000 * ase.units.fs if atoms.has("momenta") else None,
        atoms.get_masses(),
        atoms.get_initial_charges(),
        elements={name: symbol for name, symbol in zip(species, symbols, strict=True) if symbol != "X"},
        units="Metal",
    )
    return frame, turn


def to_gsd(frame: Frame) -> Any:
    import gsd.hoomd

    result, columns = gsd.hoomd.Frame(), frame._columns()
    box = Box._of(columns["bounds"])
    centre, ((x, _, _), (xy, y, _), (xz, yz, z)) = box.origin + box.edges.sum(0) / 2, box.edges
    is_flat = frame.dimensions == 2
    result.configuration.step, result.configuration.dimensions = frame.step, frame.dimensions
    result.configuration.box = [x, y, 0 if is_flat else z, xy / y, xz / z, yz / z]
    places = (np.asarray(frame.positions) - centre) * [1, 1, not is_flat]
    crossed = np.floor(places @ np.linalg.inv(box.edges) + 0.5) * box.periodic
    particles = result.particles
    particles.N, particles.position = len(frame), places - crossed @ box.edges
    particles.image = columns["images"].reshape(-1, 3) + crossed
    particles.typeid, particles.types = columns["species"], columns["species_names"]
    particles.velocity, particles.mass, particles.charge = frame.velocities, frame.masses, frame.charges
    particles.orientation = frame.orientations
    for name in _TUPLES:
        if tuples := getattr(frame, name):
            own = getattr(result, name)
            own.N, own.group = len(tuples.indices), tuples.indices
            own.typeid, own.types = numbered(name, tuples.types, own.N)
    result.validate()
    return result


def from_gsd(frame: Any) -> Frame:
    frame.validate()
    particles, configuration = frame.particles, frame.configuration

    def named(own: Any) -> Array:
        return np.array(own.types or ["A"])[np.zeros(own.N, int) if own.typeid is None else own.typeid]

    x, y, z, xy, xz, yz = map(float, [1, 1, 1, 0, 0, 0] if configuration.box is None else configuration.box)
    is_flat = configuration.dimensions == 2 or z == 0
    edges = np.array([[x, 0, 0], [xy * y, y, 0], [0, 0, 1] if is_flat else [xz * z, yz * z, z]])
    tuples: dict[str, Any] = {
        name: Tuples(own.group, named(own)) for name in _TUPLES if (own := getattr(frame, name)).N
    }
    is_turned = particles.orientation is not None and (particles.orientation != [1, 0, 0, 0]).any()
    return Frame(
        np.zeros((particles.N, 3)) if particles.position is None else particles.position.astype(float),
        named(particles),
        Box(edges, -edges.sum(0) / 2, (True, True, not is_flat)),
        particles.velocity,
        particles.mass,
        particles.charge,
        images=particles.image,
        orientations=particles.orientation if is_turned else None,
        dimensions=2 if is_flat else 3,
        step=int(configuration.step or 0),
        **tuples,
    )


def to_mdanalysis(frame: Frame) -> Any:
    import MDAnalysis
    from MDAnalysis.lib.mdamath import triclinic_box

    own, species = _physical(frame, "Real"), _species(frame)
    keys = [own.names.residue_numbers, own.names.insertions, own.names.chains, own.names.residues] if own.names else []
    keys = keys or [np.zeros(len(own)) if own.molecules is None else own.molecules]
    starts = np.r_[True, np.any([np.asarray(key)[1:] != np.asarray(key)[:-1] for key in keys], 0)]
    universe = MDAnalysis.Universe.empty(
        len(own),
        n_residues=starts.sum(),
        atom_resindex=starts.cumsum() - 1,
        residue_segindex=np.zeros(starts.sum(), int),
        trajectory=True,
        velocities=own.velocities is not None,
    )
    attributes = {"types": species, "names": species, "ids": own.ids, "masses": own.masses, "charges": own.charges}
    attributes["elements"] = [own.elements.get(name, "") for name in species] if own.elements else None
    attributes["resids"] = np.arange(1, starts.sum() + 1)
    if names := own.names:
        attributes |= {"names": names.atoms, "chainIDs": names.chains, "resnames": names.residues[starts]}
        attributes |= {"resids": names.residue_numbers[starts], "icodes": names.insertions[starts]}
    for name, values in attributes.items():
        if values is not None:
            universe.add_TopologyAttr(name, np.asarray(values).tolist())
    for name in _TUPLES:
        if tuples := getattr(own, name):
            universe.add_TopologyAttr(name, [tuple(row) for row in np.asarray(tuples.indices).tolist()])
    universe.atoms.positions = own.unwrapped
    if own.velocities is not None:
        universe.atoms.velocities = np.asarray(own.velocities) * (1 if own.units == "Lj" else 1000)
    if own.box and any(own.box.periodic):
        universe.dimensions = triclinic_box(*own.box.edges)
    return universe


def from_mdanalysis(group: Any) -> Frame:
    from MDAnalysis.lib.mdamath import triclinic_vectors

    atoms = group.atoms
    blank = np.full(len(atoms), "")
    symbols = np.asarray(getattr(atoms, "elements", blank), str)
    species = np.where(symbols != "", symbols, np.asarray(getattr(atoms, "types", np.full(len(atoms), "A")), str))
    frame = Frame(
        atoms.positions.astype(float),
        species,
        None if atoms.dimensions is None else Box(triclinic_vectors(atoms.dimensions, dtype=np.float64)),
        atoms.velocities / 1000 if atoms.ts.has_velocities else None,
        getattr(atoms, "masses", None),
        getattr(atoms, "charges", None),
        molecules=getattr(atoms, "fragindices", atoms.resindices) + 1,
        elements={str(symbol): str(symbol) for symbol in np.unique(symbols) if symbol},
        units="Real",
    )
    if hasattr(atoms, "names") and hasattr(atoms, "resnames"):
        frame.names = Names(
            atoms.names,
            atoms.resnames,
            atoms.resids,
            getattr(atoms, "icodes", blank),
            getattr(atoms, "chainIDs", blank),
        )
    places = np.zeros(len(atoms.universe.atoms), int)
    places[atoms.indices] = np.arange(len(atoms))
    for name in (name for name in _TUPLES if hasattr(atoms, name)):
        if len(own := getattr(atoms, f"intra_{name}")):
            indices = places[own.indices]
            setattr(frame, name, Tuples(indices, ["-".join(min(row, row[::-1])) for row in species[indices].tolist()]))
    return frame
