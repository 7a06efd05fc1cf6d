//! A scene's `species` and `particles`.

use std::path::PathBuf;

use glam::DVec3;
use indexmap::IndexMap;

use super::regions::Region;
use super::schema::{ANY, COUNT, IntoField, NAME, NOT_NEGATIVE, POSITIVE, Rule, VECTOR, choices, kinds, record, whole};
use super::tuples::TWO_IDS;
use crate::formats::AtomStyle;

/// The most particles that the builders make.
pub(in crate::scene) const MOST_PARTICLES: u64 = 250_000_000;
const SOME: Rule = whole(1, MOST_PARTICLES);
const ANY_NUMBER: Rule = whole(0, MOST_PARTICLES);
const QUATERNION: Rule = ANY.described("a quaternion `(w, x, y, z)`, or `Turn(axis: (0, 0, 1), degrees: 90)`");

kinds! {
    /// One entry of `particles`: a way to add particles to the system.
    Builder "builder" {
        /// A crystal.
        Lattice(Lattice),
        /// Scattered particles.
        Random(Random),
        /// Linear polymers.
        Chains(Chains),
        /// Particles and connections that are written out.
        List(List),
        /// One frame of a file.
        File(File),
        /// An OpenMM system. It must be the only builder.
        OpenMm(OpenMm),
        /// An Amber system. It must be the only builder.
        Amber(Amber),
        /// Rigid water.
        Water(Water),
        /// Copies of one molecule or body.
        Molecules(Molecules),
    }

    /// The cell of a lattice.
    #[derive(Copy)]
    LatticeKind "lattice" {
        /// Simple cubic.
        Sc,
        /// Body-centred cubic.
        Bcc,
        /// Face-centred cubic.
        Fcc,
        /// Hexagonal close-packed.
        Hcp,
        /// Diamond cubic.
        Diamond,
        /// Square, in two dimensions.
        Square,
        /// Hexagonal, in two dimensions.
        Hexagonal,
        /// One site in a cell of any shape.
        Custom(CustomCell),
    }

    /// How a lattice lies in the box.
    Orient "orientation of a lattice" {
        /// Cut along these directions, which make its cell.
        Along(Directions) if |node| node.word().is_empty(),
        /// Turned about the corner of its first cell.
        Turn(Turn),
    }

    /// The edge of a cubic cell, or the distance between neighbours in a hexagonal one.
    #[derive(Copy)]
    LatticeConstant "a number" {
        /// One for each axis, which stretches the lattice.
        PerAxis(DVec3) if |node| node.opens_with('(') => POSITIVE.per_axis(1),
        /// The same along all axes.
        Uniform(f64) if |_| true => POSITIVE,
    }

    /// The species of a builder's particles.
    Composition "a name in quotes, or a mixture `{ \"A\": 0.8, \"B\": 0.2 }`" {
        /// One species.
        Pure(String) if |node| node.is_string(),
        /// Blocks of so many beads, which repeat along each chain. Only `Chains` takes them.
        Blocks(Vec<(String, u64)>) if |node| node.opens_with('[') => COUNT.described("blocks such as `(\"A\", 4)`"),
        /// The share of each species, which comes out exactly, in random order.
        Mixture(IndexMap<String, f64>) if |node| node.entries().is_ok() => NOT_NEGATIVE,
    }

    /// How a shape is turned, or where a point particle heads.
    Orientation "orientation" {
        /// A quaternion (w, x, y, z), of any length.
        Quaternion([f64; 4]) if |node| node.word().is_empty() => QUATERNION,
        /// A turn about an axis.
        Turn(Turn),
        /// Each particle at random. A `List` does not take it.
        Random,
    }

    /// A rigid model of water.
    #[derive(Copy)]
    WaterModel "water model" {
        /// SPC/E.
        Spce,
        /// TIP3P.
        Tip3p,
        /// TIP4P/2005, whose negative charge is on a virtual site.
        Tip4p2005,
        /// TIP4P-Ew, likewise.
        Tip4pEw,
    }
}

choices! {
    AtomStyle, "atom style": &AtomStyle::ALL;
}

record! {
    /// What the particles of one species share. It replaces what a file says about each of them.
    Species {
        /// By default 1 in reduced units, and else that of the element which the species is or is named after.
        mass: Option<f64> => POSITIVE,
        /// By default 0.
        charge: Option<f64>,
        /// The radius in pictures.
        radius: Option<f64> => POSITIVE,
        /// The colour in pictures, such as `#4c9be8`.
        color: Option<String> => ANY.described("a colour such as \"#4c9be8\""),
        /// The three diameters of a solid ellipsoid; by default it is a point.
        shape: Option<DVec3> => POSITIVE,
        /// A chemical symbol.
        element: Option<String>,
    }

    /// A crystal. It needs either `density` or `constant`.
    Lattice {
        /// Its cell.
        kind: LatticeKind,
        /// Particles in a unit of volume.
        density: Option<f64> => POSITIVE,
        /// The lattice constant.
        constant: Option<LatticeConstant>,
        /// The cells along each axis; by default as many as fit. In two dimensions the third is 1.
        repeat: Option<[u64; 3]> => SOME.per_axis(1),
        /// The species.
        species: Composition,
        /// The particles at each site; by default one, on it.
        basis: Option<Vec<BasisAtom>>,
        /// How it lies in the box; by default its cell's edges are along x, y and z.
        orient: Option<Orient>,
        /// The region to fill; by default the box.
        region: Option<Region>,
        /// From the box's corner to that of the first cell.
        offset: DVec3 = DVec3::ZERO => VECTOR,
        /// By default shapes are upright.
        orientation: Option<Orientation>,
        /// One velocity for all.
        velocity: Option<DVec3> => VECTOR,
        /// Threads chains back and forth through an `Sc` or `Square` lattice.
        chains: Option<LatticeChains>,
    }

    /// The edges of a cell, in lattice constants.
    #[derive(Copy)]
    CustomCell {
        /// The first, which comes to lie along x.
        a: DVec3 => VECTOR,
        /// The second, which comes to lie in the plane of x and y.
        b: DVec3 => VECTOR,
        /// The third. Two dimensions need none.
        c: DVec3 = DVec3::Z,
    }

    /// One particle of a lattice's basis.
    BasisAtom {
        /// From the site, in fractions of the cell's edges.
        position: DVec3 => VECTOR,
        /// By default the lattice's.
        species: Option<String> => NAME,
    }

    /// Directions in a crystal, as multiples of its cell's edges. Each is an edge of the cell that is repeated.
    Directions {
        /// The one along x.
        x: [i32; 3] => ANY.per_axis(0),
        /// The one along y, as far as it is at right angles to the first.
        y: [i32; 3] => ANY.per_axis(0),
        /// The one along z, likewise. Two dimensions need none.
        z: [i32; 3] = [0, 0, 1],
    }

    /// Chains along the sites of a lattice.
    LatticeChains {
        /// The beads in each chain.
        length: u64 => SOME,
        /// The type of their bonds.
        bond: String,
        /// The type of their angles, if they have any.
        angle: Option<String>,
    }

    /// Scattered particles. It needs a `count` or a `density`, and with both it makes a cubic box.
    Random {
        /// How many.
        count: Option<u64> => ANY_NUMBER,
        /// Particles in a unit of volume.
        density: Option<f64> => POSITIVE,
        /// The species.
        species: Composition,
        /// The least distance from all other particles.
        min_distance: f64 = 0.0 => NOT_NEGATIVE,
        /// The region to fill; by default the box.
        region: Option<Region>,
        /// By default shapes are turned at random.
        orientation: Option<Orientation>,
        /// One velocity for all.
        velocity: Option<DVec3> => VECTOR,
    }

    /// Linear polymers as random walks. It needs a `count` or a `density`, and with both it makes a cubic box.
    Chains {
        /// How many chains.
        count: Option<u64> => ANY_NUMBER,
        /// The beads in each chain.
        length: u64 => SOME,
        /// Beads in a unit of volume.
        density: Option<f64> => POSITIVE,
        /// The species.
        species: Composition,
        /// The type of their bonds.
        bond: String,
        /// The length of their bonds.
        bond_length: f64 => POSITIVE,
        /// The type of their angles, if they have any.
        angle: Option<String>,
        /// How far apart the beads are pushed; by default 0.9 bond lengths, or less where there is no room.
        min_distance: Option<f64> => NOT_NEGATIVE,
        /// The region to fill; by default the box.
        region: Option<Region>,
        /// By default shapes are turned at random.
        orientation: Option<Orientation>,
        /// One velocity for all.
        velocity: Option<DVec3> => VECTOR,
    }

    /// Rigid water around whatever is there. It brings its species, its constraints and its coefficients.
    Water {
        /// The model.
        model: WaterModel,
        /// How many molecules; by default as many as fill the space.
        count: Option<u64> => SOME,
        /// Molecules in a unit of volume; by default the liquid's.
        density: Option<f64> => POSITIVE,
        /// How far oxygens keep from the particles of earlier builders; by default 2.6 Å.
        min_distance: Option<f64> => POSITIVE,
        /// The region to fill; by default the box.
        region: Option<Region>,
        /// One velocity for all.
        velocity: Option<DVec3> => VECTOR,
    }

    /// Copies of one molecule or body. It needs a `count` or a `density`, and with both it makes a cubic box.
    Molecules {
        /// A `List` or a `File` with one copy.
        of: Box<Builder>,
        /// How many copies.
        count: Option<u64> => ANY_NUMBER,
        /// Copies in a unit of volume.
        density: Option<f64> => POSITIVE,
        /// The lattice on whose sites their centres lie; by default they are scattered.
        lattice: Option<LatticeKind>,
        /// The least distance between a particle of one copy and any other particle.
        min_distance: f64 = 0.0 => NOT_NEGATIVE,
        /// The region that holds their centres; by default the box.
        region: Option<Region>,
        /// By default each is turned at random.
        orientation: Option<Orientation>,
    }

    /// Particles and connections that are written out. The connections may join the particles of earlier builders.
    List {
        /// The particles.
        particles: Vec<Particle> = Vec::new(),
        /// Connections of two particles.
        bonds: Vec<Connection> = Vec::new(),
        /// Connections of three, with the vertex in the middle.
        angles: Vec<Connection> = Vec::new(),
        /// Connections of four in a row.
        dihedrals: Vec<Connection> = Vec::new(),
        /// Other connections of four.
        impropers: Vec<Connection> = Vec::new(),
        /// Pairs of ids between which no pair force acts.
        exclusions: Vec<[u64; 2]> = Vec::new() => TWO_IDS,
    }

    /// One particle of a [`List`].
    Particle {
        /// The name of its species.
        species: String => NAME,
        /// Where it is.
        position: DVec3 => VECTOR,
        /// How often it has crossed each periodic edge.
        image: [i32; 3] = [0; 3] => ANY.per_axis(0),
        /// Its velocity.
        velocity: DVec3 = DVec3::ZERO => VECTOR,
        /// How it is turned.
        orientation: Option<Orientation>,
        /// Its spin, if it has a shape.
        angular_momentum: Option<DVec3>,
        /// The id of its molecule, or 0 for none.
        molecule: u64 = 0,
        /// By default that of its species.
        mass: Option<f64> => POSITIVE,
        /// By default that of its species.
        charge: Option<f64>,
        /// Its three diameters; by default those of its species.
        shape: Option<DVec3> => NOT_NEGATIVE,
        /// An id above all those before it; by default the next.
        id: Option<u64>,
    }

    /// A bond, angle, dihedral or improper.
    Connection {
        /// The name by which forces give it coefficients.
        r#type: String,
        /// The ids of its particles.
        atoms: Vec<u64>,
    }

    /// One frame of a file of particles.
    File {
        /// The file.
        path: PathBuf,
        /// The columns of a LAMMPS data file that leaves them in doubt.
        style: Option<AtomStyle>,
        /// Counted from 0, or back from the last, which is −1.
        frame: i64 = 0 => ANY.described("a frame's number: 0 is the first, -1 the last"),
        /// The copies of the box along each axis.
        replicate: Option<[u64; 3]> => SOME.per_axis(1),
        /// The region whose particles are kept; by default all are.
        region: Option<Region>,
    }

    /// An OpenMM system with its forces and constraints.
    OpenMm {
        /// The system's XML file.
        system: PathBuf,
        /// A file with the positions and the box.
        positions: PathBuf,
        /// The copies of the box along each axis.
        replicate: Option<[u64; 3]> => SOME.per_axis(1),
    }

    /// An Amber topology with its forces and constraints.
    Amber {
        /// The topology.
        prmtop: PathBuf,
        /// A file with the positions and the box, such as an `inpcrd` or an `rst7`.
        coordinates: PathBuf,
        /// By default 9 Å, or none if there is no box.
        cutoff: Option<f64> => POSITIVE,
        /// That of PME.
        tolerance: f64 = 5e-4 => POSITIVE,
        /// Whether bonds to hydrogen outside water are constraints, and not springs.
        constrain_hydrogens: bool = true,
        /// Whether the bonds of water are.
        rigid_water: bool = true,
        /// The copies of the box along each axis.
        replicate: Option<[u64; 3]> => SOME.per_axis(1),
    }

    /// A turn about an axis.
    Turn {
        /// The axis, of any length; by default z.
        axis: DVec3 = DVec3::Z,
        /// The angle.
        degrees: f64,
    }
}

impl Builder {
    /// Whether its particles come with a force field, which answers for all their bonds.
    pub(in crate::scene) fn has_force_field(&self) -> bool {
        matches!(self, Self::OpenMm(_) | Self::Amber(_))
    }
}

impl From<&str> for Composition {
    fn from(name: &str) -> Self {
        Self::Pure(name.to_owned())
    }
}

impl<const N: usize> From<[(&str, f64); N]> for Composition {
    fn from(shares: [(&str, f64); N]) -> Self {
        Self::Mixture(shares.into_field())
    }
}
