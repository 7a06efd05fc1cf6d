# Written by python/tools/write_stub.py.
# ruff: noqa
# fmt: off
import typing as _t
from collections.abc import Mapping, Sequence
from os import PathLike

from numpy.typing import NDArray

from ._frame import Frame
from ._words import Word as Word

_Units: _t.TypeAlias = Lj | type[Lj] | Real | type[Real] | Metal | type[Metal] | Md | type[Md]
_Precision: _t.TypeAlias = Single | type[Single] | Mixed | type[Mixed] | Double | type[Double]
_Binning: _t.TypeAlias = Auto | type[Auto] | Radix | type[Radix] | Bucket | type[Bucket] | Merge | type[Merge]
_Bounds: _t.TypeAlias = Mapping[str, _t.Any]
_Species: _t.TypeAlias = Mapping[str, _t.Any]
_Builder: _t.TypeAlias = Lattice | Random | Chains | List | type[List] | File | OpenMm | Amber | Water | Molecules | Frame
_Attribute: _t.TypeAlias = Uniform | Normal | LogNormal | PowerLaw | Column | Sequence[float | str] | NDArray[_t.Any] | Mapping[str, float | str] | str
_Selection: _t.TypeAlias = Species | Ids | Molecules | Atoms | Residues | ResidueNumbers | Chains | Block | type[Block] | Sphere | Cylinder | Not | All | Any | str
_Reference: _t.TypeAlias = str | PathLike[str] | Sequence[Sequence[float | str] | NDArray[_t.Any]] | NDArray[_t.Any]
_Velocities: _t.TypeAlias = Temperature
_SpecialBonds: _t.TypeAlias = Mapping[str, _t.Any]
_Force: _t.TypeAlias = LennardJones | Morse | Yukawa | Buckingham | Soft | Dpd | HarmonicBond | type[HarmonicBond] | FeneBond | type[FeneBond] | MorseBond | type[MorseBond] | HarmonicAngle | type[HarmonicAngle] | CosineAngle | type[CosineAngle] | PeriodicDihedral | type[PeriodicDihedral] | OplsDihedral | type[OplsDihedral] | RyckaertBellemans | type[RyckaertBellemans] | HarmonicImproper | type[HarmonicImproper] | PeriodicImproper | type[PeriodicImproper] | CustomPair | Table | GayBerne | Eam | Tersoff | type[Tersoff] | StillingerWeber | type[StillingerWeber] | Granular | Coulomb | CustomBonded | WgslBonded | Cmap | Gravity | ElectricField | Push | Wall | HarmonicWall | ReflectingWall | CustomExternal | Restraint | Bias | Metadynamics
_Decouple: _t.TypeAlias = Mapping[str, _t.Any]
_ChargeOffset: _t.TypeAlias = Mapping[str, _t.Any]
_Constraint: _t.TypeAlias = Bonds | Angles | HydrogenBonds | type[HydrogenBonds] | RigidWater | type[RigidWater] | Distances
_VirtualSite: _t.TypeAlias = Mapping[str, _t.Any]
_Stage: _t.TypeAlias = Minimize | Nve | Langevin | NoseHoover | Bussi | Npt | Brownian
_Replicas: _t.TypeAlias = Mapping[str, _t.Any]
_Output: _t.TypeAlias = Thermo | Trajectory | Checkpoint | Rdf | Msd | PressureTensor | Gyration | NematicOrder | DensityProfile | BondLength | Diffusion | SelfScattering | VelocityCorrelation | Viscosity | SurfaceTension | StructureFactor | VelocityProfile | StressProfile | CrystalStructure | Clusters | FreeEnergy | Pmf | FreeEnergySurface
_View: _t.TypeAlias = Mapping[str, _t.Any]
_LatticeKind: _t.TypeAlias = Sc | type[Sc] | Bcc | type[Bcc] | Fcc | type[Fcc] | Hcp | type[Hcp] | Diamond | type[Diamond] | Square | type[Square] | Hexagonal | type[Hexagonal] | Custom
_LatticeConstant: _t.TypeAlias = Sequence[float | str] | NDArray[_t.Any] | float | str
_Composition: _t.TypeAlias = str | Sequence[tuple[str, float | str]] | NDArray[_t.Any] | Mapping[str, float | str]
_BasisAtom: _t.TypeAlias = Mapping[str, _t.Any]
_Orient: _t.TypeAlias = Turn | _Directions
_Region: _t.TypeAlias = Block | type[Block] | Sphere | Cylinder | Not | All | Any
_Orientation: _t.TypeAlias = Turn | Random | type[Random] | Sequence[float | str] | NDArray[_t.Any]
_LatticeChains: _t.TypeAlias = Mapping[str, _t.Any]
_Particle: _t.TypeAlias = Mapping[str, _t.Any]
_Connection: _t.TypeAlias = Mapping[str, _t.Any]
_AtomStyle: _t.TypeAlias = Atomic | type[Atomic] | Charge | type[Charge] | Bond | type[Bond] | Angle | type[Angle] | Molecular | type[Molecular] | Full | type[Full] | Sphere | type[Sphere] | Ellipsoid | type[Ellipsoid]
_WaterModel: _t.TypeAlias = Spce | type[Spce] | Tip3p | type[Tip3p] | Tip4p2005 | type[Tip4p2005] | Tip4pEw | type[Tip4pEw]
_Axis: _t.TypeAlias = X | type[X] | Y | type[Y] | Z | type[Z]
_Mix: _t.TypeAlias = Arithmetic | type[Arithmetic] | Geometric | type[Geometric]
_Tail: _t.TypeAlias = OpenMm | type[OpenMm] | bool
_Cutoff: _t.TypeAlias = str | float | str
_TableSection: _t.TypeAlias = Mapping[str, _t.Any]
_ContactModel: _t.TypeAlias = Hooke | type[Hooke] | Hertz | type[Hertz]
_GrainWall: _t.TypeAlias = Plane | Cylinder
_CoulombMethod: _t.TypeAlias = Cut | type[Cut] | Dsf | ReactionField | type[ReactionField] | Pme | type[Pme]
_Term: _t.TypeAlias = Mapping[str, _t.Any]
_Tuples: _t.TypeAlias = Particles | type[Particles] | Bonds | type[Bonds] | Angles | type[Angles] | Dihedrals | type[Dihedrals] | Impropers | type[Impropers]
_CmapTerm: _t.TypeAlias = Mapping[str, _t.Any]
_BiasedVariable: _t.TypeAlias = Mapping[str, _t.Any]
_Pressure: _t.TypeAlias = _AxisPressures | float | str | tuple[float | str, float | str]
_Coupling: _t.TypeAlias = Isotropic | type[Isotropic] | SemiIsotropic | type[SemiIsotropic] | PerAxis | type[PerAxis] | Flexible | type[Flexible]
_Pour: _t.TypeAlias = Mapping[str, _t.Any]
_Outlet: _t.TypeAlias = Mapping[str, _t.Any]
_Deform: _t.TypeAlias = Mapping[str, _t.Any]
_Flow: _t.TypeAlias = Mapping[str, _t.Any]
_Directions: _t.TypeAlias = Mapping[str, _t.Any]
_AxisPressures: _t.TypeAlias = Mapping[str, _t.Any]

class Scene(Word):
    """All that a scene says. `jostle.load` checks and starts it.

    title: What the viewer calls it; by default the name of its file.
    description: What it shows and what to try, for the viewer's panel. An empty line parts paragraphs.
    params: Named numbers. In a scene's text, a quoted formula of them can stand for any number, and is worked out as the text is read. The default is `{}`.
    units: The units of every number. Required.
    dimensions: 2 or 3. The default is `3`.
    seed: Decides every random number. The default is `1`.
    precision: How wide the arithmetic is. The default is `Mixed`.
    binning: The sort that orders particles by cell. It changes only the speed. The default is `Auto`.
    box: The box, where it differs from that of the first builder that has one.
    species: The species by name, besides those of files. The default is `{}`.
    particles: The builders, applied in order. Required.
    attributes: Further numbers that each particle has, by name. Formulas read `d` as `d1`, `d2` and so on. The default is `{}`.
    selections: Named selections, each of which can use those before it. The default is `{}`.
    variables: Collective variables: formulas over selections, each of which can read those before it. The default is `{}`.
    references: By selection, what `rmsd` compares it with; by default its starting positions. The default is `{}`.
    velocities: Replaces the velocities that the builders gave.
    special_bonds: The weights of pair forces between bonded particles; by default all zero.
    forces: The forces, which add up. The default is `[]`.
    decouple: A selection whose pair forces with the rest can be turned off.
    charge_offsets: By global, how the charges change with it. The default is `{}`.
    derivatives: The globals by which rows give the derivative of the potential energy. The default is `[]`.
    constraints: The distances to hold fixed. The default is `[]`.
    rigid: The particles whose molecules are rigid bodies.
    virtual_sites: Particles without mass, which their parents place. The default is `[]`.
    hydrogen_mass: The mass to give each hydrogen, at the cost of the atom that it is bonded to. Rigid water keeps its own.
    remove_drift: Whether the velocity of the centre of mass is taken out as the run goes; by default only if an OpenMM system asks for it.
    run: The stages, run in order. The default is `[]`.
    replicas: Copies that run together.
    output: What a run records; by default a row of energies every 1000 steps. The default is `[Thermo(every: 1000)]`.
    view: How the scene is shown at first. The default is `()`.
    """
    def __init__(self, *, title: str | None = ..., description: str | None = ..., params: Mapping[str, float | str] | None = ..., units: _Units, dimensions: float | str | None = ..., seed: float | str | None = ..., precision: _Precision | None = ..., binning: _Binning | None = ..., box: _Bounds | None = ..., species: Mapping[str, _Species] | None = ..., particles: Sequence[_Builder] | NDArray[_t.Any], attributes: Mapping[str, _Attribute] | None = ..., selections: Mapping[str, _Selection] | None = ..., variables: Mapping[str, str] | None = ..., references: Mapping[str, _Reference] | None = ..., velocities: _Velocities | None = ..., special_bonds: _SpecialBonds | None = ..., forces: Sequence[_Force] | NDArray[_t.Any] | None = ..., decouple: _Decouple | None = ..., charge_offsets: Mapping[str, _ChargeOffset] | None = ..., derivatives: Sequence[str] | NDArray[_t.Any] | None = ..., constraints: Sequence[_Constraint] | NDArray[_t.Any] | None = ..., rigid: _Selection | None = ..., virtual_sites: Sequence[_VirtualSite] | NDArray[_t.Any] | None = ..., hydrogen_mass: float | str | None = ..., remove_drift: bool | None = ..., run: Sequence[_Stage] | NDArray[_t.Any] | None = ..., replicas: _Replicas | None = ..., output: Sequence[_Output] | NDArray[_t.Any] | None = ..., view: _View | None = ...) -> None: ...

class Lj(Word):
    """A unit system.
    """
    def __init__(self) -> None: ...

class Real(Word):
    """A unit system.
    """
    def __init__(self) -> None: ...

class Metal(Word):
    """A unit system.
    """
    def __init__(self) -> None: ...

class Md(Word):
    """A unit system.
    """
    def __init__(self) -> None: ...

class Single(Word):
    """A precision.
    """
    def __init__(self) -> None: ...

class Mixed(Word):
    """A precision.
    """
    def __init__(self) -> None: ...

class Double(Word):
    """A precision.
    """
    def __init__(self) -> None: ...

class Auto(Word):
    """A sort.
    """
    def __init__(self) -> None: ...

class Radix(Word):
    """A sort.
    """
    def __init__(self) -> None: ...

class Bucket(Word):
    """A sort.
    """
    def __init__(self) -> None: ...

class Merge(Word):
    """A sort.
    """
    def __init__(self) -> None: ...

class Lattice(Word):
    """A crystal.

    kind: Its cell. Required.
    density: Particles in a unit of volume.
    constant: The lattice constant.
    repeat: The cells along each axis; by default as many as fit. In two dimensions the third is 1.
    species: The species. Required.
    basis: The particles at each site; by default one, on it.
    orient: How it lies in the box; by default its cell's edges are along x, y and z.
    region: The region to fill; by default the box.
    offset: From the box's corner to that of the first cell. The default is `(0.0, 0.0, 0.0)`.
    orientation: By default shapes are upright.
    velocity: One velocity for all.
    chains: Threads chains back and forth through an `Sc` or `Square` lattice.
    """
    def __init__(self, *, kind: _LatticeKind, density: float | str | None = ..., constant: _LatticeConstant | None = ..., repeat: Sequence[float | str] | NDArray[_t.Any] | None = ..., species: _Composition, basis: Sequence[_BasisAtom] | NDArray[_t.Any] | None = ..., orient: _Orient | None = ..., region: _Region | None = ..., offset: Sequence[float | str] | NDArray[_t.Any] | None = ..., orientation: _Orientation | None = ..., velocity: Sequence[float | str] | NDArray[_t.Any] | None = ..., chains: _LatticeChains | None = ...) -> None: ...

class Random(Word):
    """Scattered particles.

    count: How many.
    density: Particles in a unit of volume.
    species: The species. Required.
    min_distance: The least distance from all other particles. The default is `0.0`.
    region: The region to fill; by default the box.
    orientation: By default shapes are turned at random.
    velocity: One velocity for all.

    Each particle at random. A `List` does not take it.
    """
    @_t.overload
    def __init__(self, *, count: float | str | None = ..., density: float | str | None = ..., species: _Composition, min_distance: float | str | None = ..., region: _Region | None = ..., orientation: _Orientation | None = ..., velocity: Sequence[float | str] | NDArray[_t.Any] | None = ...) -> None: ...
    @_t.overload
    def __init__(self) -> None: ...

class Chains(Word):
    """Linear polymers.

    count: How many chains.
    length: The beads in each chain. Required.
    density: Beads in a unit of volume.
    species: The species. Required.
    bond: The type of their bonds. Required.
    bond_length: The length of their bonds. Required.
    angle: The type of their angles, if they have any.
    min_distance: How far apart the beads are pushed; by default 0.9 bond lengths, or less where there is no room.
    region: The region to fill; by default the box.
    orientation: By default shapes are turned at random.
    velocity: One velocity for all.

    The chains of these names.
    """
    @_t.overload
    def __init__(self, *, count: float | str | None = ..., length: float | str, density: float | str | None = ..., species: _Composition, bond: str, bond_length: float | str, angle: str | None = ..., min_distance: float | str | None = ..., region: _Region | None = ..., orientation: _Orientation | None = ..., velocity: Sequence[float | str] | NDArray[_t.Any] | None = ...) -> None: ...
    @_t.overload
    def __init__(self, value: str | Sequence[str] | NDArray[_t.Any], /) -> None: ...

class List(Word):
    """Particles and connections that are written out.

    particles: The particles. The default is `[]`.
    bonds: Connections of two particles. The default is `[]`.
    angles: Connections of three, with the vertex in the middle. The default is `[]`.
    dihedrals: Connections of four in a row. The default is `[]`.
    impropers: Other connections of four. The default is `[]`.
    exclusions: Pairs of ids between which no pair force acts. The default is `[]`.
    """
    def __init__(self, *, particles: Sequence[_Particle] | NDArray[_t.Any] | None = ..., bonds: Sequence[_Connection] | NDArray[_t.Any] | None = ..., angles: Sequence[_Connection] | NDArray[_t.Any] | None = ..., dihedrals: Sequence[_Connection] | NDArray[_t.Any] | None = ..., impropers: Sequence[_Connection] | NDArray[_t.Any] | None = ..., exclusions: Sequence[Sequence[float | str] | NDArray[_t.Any]] | NDArray[_t.Any] | None = ...) -> None: ...

class File(Word):
    """One frame of a file.

    path: The file. Required.
    style: The columns of a LAMMPS data file that leaves them in doubt.
    frame: Counted from 0, or back from the last, which is −1. The default is `0`.
    replicate: The copies of the box along each axis.
    region: The region whose particles are kept; by default all are.
    """
    def __init__(self, *, path: str | PathLike[str], style: _AtomStyle | None = ..., frame: float | str | None = ..., replicate: Sequence[float | str] | NDArray[_t.Any] | None = ..., region: _Region | None = ...) -> None: ...

class OpenMm(Word):
    """An OpenMM system. It must be the only builder.

    system: The system's XML file. Required.
    positions: A file with the positions and the box. Required.
    replicate: The copies of the box along each axis.

    One that is counted as OpenMM does.
    """
    @_t.overload
    def __init__(self, *, system: str | PathLike[str], positions: str | PathLike[str], replicate: Sequence[float | str] | NDArray[_t.Any] | None = ...) -> None: ...
    @_t.overload
    def __init__(self) -> None: ...

class Amber(Word):
    """An Amber system. It must be the only builder.

    prmtop: The topology. Required.
    coordinates: A file with the positions and the box, such as an `inpcrd` or an `rst7`. Required.
    cutoff: By default 9 Å, or none if there is no box.
    tolerance: That of PME. The default is `0.0005`.
    constrain_hydrogens: Whether bonds to hydrogen outside water are constraints, and not springs. The default is `true`.
    rigid_water: Whether the bonds of water are. The default is `true`.
    replicate: The copies of the box along each axis.
    """
    def __init__(self, *, prmtop: str | PathLike[str], coordinates: str | PathLike[str], cutoff: float | str | None = ..., tolerance: float | str | None = ..., constrain_hydrogens: bool | None = ..., rigid_water: bool | None = ..., replicate: Sequence[float | str] | NDArray[_t.Any] | None = ...) -> None: ...

class Water(Word):
    """Rigid water.

    model: The model. Required.
    count: How many molecules; by default as many as fill the space.
    density: Molecules in a unit of volume; by default the liquid's.
    min_distance: How far oxygens keep from the particles of earlier builders; by default 2.6 Å.
    region: The region to fill; by default the box.
    velocity: One velocity for all.
    """
    def __init__(self, *, model: _WaterModel, count: float | str | None = ..., density: float | str | None = ..., min_distance: float | str | None = ..., region: _Region | None = ..., velocity: Sequence[float | str] | NDArray[_t.Any] | None = ...) -> None: ...

class Molecules(Word):
    """Copies of one molecule or body.

    of: A `List` or a `File` with one copy. Required.
    count: How many copies.
    density: Copies in a unit of volume.
    lattice: The lattice on whose sites their centres lie; by default they are scattered.
    min_distance: The least distance between a particle of one copy and any other particle. The default is `0.0`.
    region: The region that holds their centres; by default the box.
    orientation: By default each is turned at random.

    The particles with these molecule ids.
    """
    @_t.overload
    def __init__(self, *, of: _Builder, count: float | str | None = ..., density: float | str | None = ..., lattice: _LatticeKind | None = ..., min_distance: float | str | None = ..., region: _Region | None = ..., orientation: _Orientation | None = ...) -> None: ...
    @_t.overload
    def __init__(self, value: Sequence[float | str | tuple[float | str, float | str]] | NDArray[_t.Any], /) -> None: ...

class Sc(Word):
    """Simple cubic.
    """
    def __init__(self) -> None: ...

class Bcc(Word):
    """Body-centred cubic.
    """
    def __init__(self) -> None: ...

class Fcc(Word):
    """Face-centred cubic.
    """
    def __init__(self) -> None: ...

class Hcp(Word):
    """Hexagonal close-packed.
    """
    def __init__(self) -> None: ...

class Diamond(Word):
    """Diamond cubic.
    """
    def __init__(self) -> None: ...

class Square(Word):
    """Square, in two dimensions.
    """
    def __init__(self) -> None: ...

class Hexagonal(Word):
    """Hexagonal, in two dimensions.
    """
    def __init__(self) -> None: ...

class Custom(Word):
    """One site in a cell of any shape.

    a: The first, which comes to lie along x. Required.
    b: The second, which comes to lie in the plane of x and y. Required.
    c: The third. Two dimensions need none. The default is `(0.0, 0.0, 1.0)`.
    """
    def __init__(self, *, a: Sequence[float | str] | NDArray[_t.Any], b: Sequence[float | str] | NDArray[_t.Any], c: Sequence[float | str] | NDArray[_t.Any] | None = ...) -> None: ...

class Turn(Word):
    """Turned about the corner of its first cell.

    axis: The axis, of any length; by default z. The default is `(0.0, 0.0, 1.0)`.
    degrees: The angle. Required.
    """
    def __init__(self, *, axis: Sequence[float | str] | NDArray[_t.Any] | None = ..., degrees: float | str) -> None: ...

class Block(Word):
    """An upright block.

    x: The bounds along x.
    y: The bounds along y.
    z: The bounds along z.
    """
    def __init__(self, *, x: tuple[float | str, float | str] | None = ..., y: tuple[float | str, float | str] | None = ..., z: tuple[float | str, float | str] | None = ...) -> None: ...

class Sphere(Word):
    """A sphere, or in two dimensions a disc.

    center: Its centre. Required.
    radius: Its radius. Required.

    A atom style.
    """
    @_t.overload
    def __init__(self, *, center: Sequence[float | str] | NDArray[_t.Any], radius: float | str) -> None: ...
    @_t.overload
    def __init__(self) -> None: ...

class Cylinder(Word):
    """A cylinder with no ends.

    center: A point on its axis. Required.
    radius: Its radius. Required.
    axis: The direction of its axis. Required.

    A drum, a pipe or a rod.

    axis: The direction of its axis. Required.
    center: Any point of that, at the start. Required.
    radius: Its radius. Required.
    inside: Whether the grains are inside it, as they are by default. The default is `true`.
    velocity: How it moves. The default is `(0.0, 0.0, 0.0)`.
    angular_velocity: How it turns about its axis, in radians for a unit of time. The default is `0.0`.
    """
    @_t.overload
    def __init__(self, *, center: Sequence[float | str] | NDArray[_t.Any], radius: float | str, axis: _Axis) -> None: ...
    @_t.overload
    def __init__(self, *, axis: _Axis, center: Sequence[float | str] | NDArray[_t.Any], radius: float | str, inside: bool | None = ..., velocity: Sequence[float | str] | NDArray[_t.Any] | None = ..., angular_velocity: float | str | None = ...) -> None: ...

class Not(Word):
    """All that is outside a region.

    The particles outside a selection.
    """
    @_t.overload
    def __init__(self, value: _Region, /) -> None: ...
    @_t.overload
    def __init__(self, value: _Selection, /) -> None: ...

class All(Word):
    """The intersection.

    The intersection.
    """
    @_t.overload
    def __init__(self, value: Sequence[_Region] | NDArray[_t.Any], /) -> None: ...
    @_t.overload
    def __init__(self, value: Sequence[_Selection] | NDArray[_t.Any], /) -> None: ...

class Any(Word):
    """The union.

    The union.
    """
    @_t.overload
    def __init__(self, value: Sequence[_Region] | NDArray[_t.Any], /) -> None: ...
    @_t.overload
    def __init__(self, value: Sequence[_Selection] | NDArray[_t.Any], /) -> None: ...

class X(Word):
    """The first.
    """
    def __init__(self) -> None: ...

class Y(Word):
    """The second.
    """
    def __init__(self) -> None: ...

class Z(Word):
    """The third.
    """
    def __init__(self) -> None: ...

class Atomic(Word):
    """A atom style.
    """
    def __init__(self) -> None: ...

class Charge(Word):
    """A atom style.
    """
    def __init__(self) -> None: ...

class Bond(Word):
    """A atom style.
    """
    def __init__(self) -> None: ...

class Angle(Word):
    """A atom style.
    """
    def __init__(self) -> None: ...

class Molecular(Word):
    """A atom style.
    """
    def __init__(self) -> None: ...

class Full(Word):
    """A atom style.
    """
    def __init__(self) -> None: ...

class Ellipsoid(Word):
    """A atom style.
    """
    def __init__(self) -> None: ...

class Spce(Word):
    """SPC/E.
    """
    def __init__(self) -> None: ...

class Tip3p(Word):
    """TIP3P.
    """
    def __init__(self) -> None: ...

class Tip4p2005(Word):
    """TIP4P/2005, whose negative charge is on a virtual site.
    """
    def __init__(self) -> None: ...

class Tip4pEw(Word):
    """TIP4P-Ew, likewise.
    """
    def __init__(self) -> None: ...

class Uniform(Word):
    """Drawn evenly from a range.

    from_: The least value. Required.
    to: The greatest. Required.
    """
    def __init__(self, *, from_: float | str, to: float | str) -> None: ...

class Normal(Word):
    """Drawn from a bell curve.

    mean: The mean. Required.
    deviation: The standard deviation, before it is cut. Required.
    """
    def __init__(self, *, mean: float | str, deviation: float | str) -> None: ...

class LogNormal(Word):
    """Drawn so that its logarithm lies on a bell curve.

    median: The median. Required.
    deviation: The standard deviation of the logarithm. Required.
    """
    def __init__(self, *, median: float | str, deviation: float | str) -> None: ...

class PowerLaw(Word):
    """Drawn from a range, with a density that is a power of the value.

    exponent: The power, such as −3. Required.
    from_: The least value. Required.
    to: The greatest. Required.
    """
    def __init__(self, *, exponent: float | str, from_: float | str, to: float | str) -> None: ...

class Column(Word):
    """The column of this name in the files of the builders.
    """
    def __init__(self, value: str, /) -> None: ...

class Species(Word):
    """The particles of these species.

    A colouring.
    """
    @_t.overload
    def __init__(self, value: str | Sequence[str] | NDArray[_t.Any], /) -> None: ...
    @_t.overload
    def __init__(self) -> None: ...

class Ids(Word):
    """The particles with these ids.
    """
    def __init__(self, value: Sequence[float | str | tuple[float | str, float | str]] | NDArray[_t.Any], /) -> None: ...

class Atoms(Word):
    """The atoms of these names. A `*` at the end of a name stands for any rest.
    """
    def __init__(self, value: str | Sequence[str] | NDArray[_t.Any], /) -> None: ...

class Residues(Word):
    """The residues of these names.
    """
    def __init__(self, value: str | Sequence[str] | NDArray[_t.Any], /) -> None: ...

class ResidueNumbers(Word):
    """The residues with these numbers, in any chain.
    """
    def __init__(self, value: Sequence[float | str | tuple[float | str, float | str]] | NDArray[_t.Any], /) -> None: ...

class Temperature(Word):
    """Gaussian velocities and spins at exactly this temperature, with no net momentum.
    """
    def __init__(self, value: float | str, /) -> None: ...

class LennardJones(Word):
    """4ε[(σ/r)¹² − (σ/r)⁶], with `epsilon` and `sigma`.

    mix: Fills in the pairs that are left out.
    charmm_switch: The distance from which the energy is faded out as in LAMMPS's `lj/charmm`.
    tail: The correction for what a uniform fluid loses to the cutoff. The default is `false`.
    cutoff: Its range. Required.
    shift: Whether the energy at the cutoff is subtracted. The default is `false`.
    switch: The distance from which the energy is faded out.
    coeffs: The coefficients of each pair, which may include its own `cutoff`; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, mix: _Mix | None = ..., charmm_switch: float | str | None = ..., tail: _Tail | None = ..., cutoff: float | str, shift: bool | None = ..., switch: float | str | None = ..., coeffs: Mapping[tuple[str, str], Mapping[str, float | str]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Morse(Word):
    """Morse's well, with `d0`, `alpha` and `r0`.

    cutoff: Its range. Required.
    shift: Whether the energy at the cutoff is subtracted. The default is `false`.
    switch: The distance from which the energy is faded out.
    coeffs: The coefficients of each pair, which may include its own `cutoff`; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, cutoff: float | str, shift: bool | None = ..., switch: float | str | None = ..., coeffs: Mapping[tuple[str, str], Mapping[str, float | str]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Yukawa(Word):
    """A screened 1/r, with `a` and `kappa`.

    cutoff: Its range. Required.
    shift: Whether the energy at the cutoff is subtracted. The default is `false`.
    switch: The distance from which the energy is faded out.
    coeffs: The coefficients of each pair, which may include its own `cutoff`; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, cutoff: float | str, shift: bool | None = ..., switch: float | str | None = ..., coeffs: Mapping[tuple[str, str], Mapping[str, float | str]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Buckingham(Word):
    """An exponential repulsion and an r⁻⁶ attraction, with `a`, `rho` and `c`.

    cutoff: Its range. Required.
    shift: Whether the energy at the cutoff is subtracted. The default is `false`.
    switch: The distance from which the energy is faded out.
    coeffs: The coefficients of each pair, which may include its own `cutoff`; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, cutoff: float | str, shift: bool | None = ..., switch: float | str | None = ..., coeffs: Mapping[tuple[str, str], Mapping[str, float | str]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Soft(Word):
    """A finite bump, with `a`.

    cutoff: Its range. Required.
    shift: Whether the energy at the cutoff is subtracted. The default is `false`.
    switch: The distance from which the energy is faded out.
    coeffs: The coefficients of each pair, which may include its own `cutoff`; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, cutoff: float | str, shift: bool | None = ..., switch: float | str | None = ..., coeffs: Mapping[tuple[str, str], Mapping[str, float | str]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Dpd(Word):
    """Dissipative particle dynamics, with `a` and `gamma`.

    temperature: The temperature of its thermostat. Required.
    cutoff: Its range. Required.
    shift: Whether the energy at the cutoff is subtracted. The default is `false`.
    switch: The distance from which the energy is faded out.
    coeffs: The coefficients of each pair, which may include its own `cutoff`; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, temperature: float | str, cutoff: float | str, shift: bool | None = ..., switch: float | str | None = ..., coeffs: Mapping[tuple[str, str], Mapping[str, float | str]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class HarmonicBond(Word):
    """½k(r − r0)², with `k` and `r0`.

    coeffs: For each type one set of coefficients, or for a periodic series several; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, coeffs: Mapping[str, Mapping[str, float | str] | Sequence[Mapping[str, float | str]] | NDArray[_t.Any]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class FeneBond(Word):
    """FENE with a repulsive core, with `k`, `r0`, `epsilon` and `sigma`.

    coeffs: For each type one set of coefficients, or for a periodic series several; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, coeffs: Mapping[str, Mapping[str, float | str] | Sequence[Mapping[str, float | str]] | NDArray[_t.Any]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class MorseBond(Word):
    """Morse's well, with `d0`, `alpha` and `r0`.

    coeffs: For each type one set of coefficients, or for a periodic series several; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, coeffs: Mapping[str, Mapping[str, float | str] | Sequence[Mapping[str, float | str]] | NDArray[_t.Any]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class HarmonicAngle(Word):
    """½k(θ − θ0)², with `k` and `theta0` in degrees.

    coeffs: For each type one set of coefficients, or for a periodic series several; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, coeffs: Mapping[str, Mapping[str, float | str] | Sequence[Mapping[str, float | str]] | NDArray[_t.Any]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class CosineAngle(Word):
    """k(1 + cos θ), with `k`.

    coeffs: For each type one set of coefficients, or for a periodic series several; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, coeffs: Mapping[str, Mapping[str, float | str] | Sequence[Mapping[str, float | str]] | NDArray[_t.Any]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class PeriodicDihedral(Word):
    """A series of cosines, each with `k`, `n` and `phase` in degrees.

    coeffs: For each type one set of coefficients, or for a periodic series several; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, coeffs: Mapping[str, Mapping[str, float | str] | Sequence[Mapping[str, float | str]] | NDArray[_t.Any]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class OplsDihedral(Word):
    """OPLS's four cosines, with `k1` to `k4`.

    coeffs: For each type one set of coefficients, or for a periodic series several; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, coeffs: Mapping[str, Mapping[str, float | str] | Sequence[Mapping[str, float | str]] | NDArray[_t.Any]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class RyckaertBellemans(Word):
    """Powers of the cosine, with `c0` to `c5`.

    coeffs: For each type one set of coefficients, or for a periodic series several; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, coeffs: Mapping[str, Mapping[str, float | str] | Sequence[Mapping[str, float | str]] | NDArray[_t.Any]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class HarmonicImproper(Word):
    """½k(φ − χ0)², with `k` and `chi0` in degrees.

    signed: Whether it tells a centre from its mirror image; by default unless the coefficients are a data file's.
    coeffs: For each type one set of coefficients, or for a periodic series several; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, signed: bool | None = ..., coeffs: Mapping[str, Mapping[str, float | str] | Sequence[Mapping[str, float | str]] | NDArray[_t.Any]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class PeriodicImproper(Word):
    """A series of cosines, each with `k`, `n` and `phase` in degrees.

    coeffs: For each type one set of coefficients, or for a periodic series several; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, coeffs: Mapping[str, Mapping[str, float | str] | Sequence[Mapping[str, float | str]] | NDArray[_t.Any]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class CustomPair(Word):
    """A formula between all pairs.

    energy: The energy, in `r`, `cutoff`, the coefficients, the globals and the particles' attributes. Required.
    cutoff: Its range. Required.
    shift: Whether the energy at the cutoff is subtracted. The default is `false`.
    switch: The distance from which the energy is faded out.
    coeffs: The coefficients of each pair, which may include its own `cutoff`.
    globals: Numbers that a stage can change. The default is `{}`.
    tail: The correction for what a uniform fluid loses to the cutoff, by integrating the formula. The default is `false`.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, energy: str, cutoff: _Cutoff, shift: bool | None = ..., switch: float | str | None = ..., coeffs: Mapping[tuple[str, str], Mapping[str, float | str]] | None = ..., globals: Mapping[str, float | str] | None = ..., tail: _Tail | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Table(Word):
    """LAMMPS pair tables.

    cutoff: Its range; by default up to each table's last row.
    shift: Whether the energy at the cutoff is subtracted. The default is `false`.
    coeffs: The table of each pair. Required.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, cutoff: float | str | None = ..., shift: bool | None = ..., coeffs: Mapping[tuple[str, str], _TableSection], name: str | None = ..., group: float | str | None = ...) -> None: ...

class GayBerne(Word):
    """The potential between ellipsoids.

    cutoff: Its range. Required.
    shift: Whether the energy at the cutoff is subtracted between spheres. The default is `false`.
    mix: Fills in the pairs that are left out.
    gamma: The shift of the potential's minimum. Required.
    upsilon: The exponent of the term for shapes. Required.
    mu: The exponent of the term for wells. Required.
    wells: The relative well depths of each species along its three axes. The default is `{}`.
    coeffs: `epsilon` and `sigma` for each pair; by default the data file's.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, cutoff: float | str, shift: bool | None = ..., mix: _Mix | None = ..., gamma: float | str, upsilon: float | str, mu: float | str, wells: Mapping[str, Sequence[float | str] | NDArray[_t.Any]] | None = ..., coeffs: Mapping[tuple[str, str], Mapping[str, float | str]] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Eam(Word):
    """The embedded-atom method.

    path: A funcfl, setfl or Finnis-Sinclair file. Required.
    elements: The file's element for each species; by default the one that the species is or is named after. The default is `{}`.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, path: str | PathLike[str], elements: Mapping[str, str] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Tersoff(Word):
    """Tersoff's bond-order potential.

    path: A file as LAMMPS reads it; by default the authors' own numbers for silicon.
    elements: The file's element for each species, or `NULL`; by default the one that the species is or is named after. The default is `{}`.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, path: str | PathLike[str] | None = ..., elements: Mapping[str, str] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class StillingerWeber(Word):
    """Stillinger and Weber's potential.

    path: A file as LAMMPS reads it; by default the authors' own numbers for silicon.
    elements: The file's element for each species, or `NULL`; by default the one that the species is or is named after. The default is `{}`.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, path: str | PathLike[str] | None = ..., elements: Mapping[str, str] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Granular(Word):
    """Contacts with friction between spheres.

    model: How the force grows with the overlap. Required.
    kn: The stiffness along the normal. Required.
    kt: The stiffness across it; by default 2/7 of `kn`.
    gamma_n: The damping along the normal, for a unit of mass. Required.
    gamma_t: The damping across it; by default half of `gamma_n`.
    friction: The coefficient of friction. Required.
    walls: Walls with the same law. The default is `[]`.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, model: _ContactModel, kn: float | str, kt: float | str | None = ..., gamma_n: float | str, gamma_t: float | str | None = ..., friction: float | str, walls: Sequence[_GrainWall] | NDArray[_t.Any] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Coulomb(Word):
    """Electrostatics.

    cutoff: The range of the sum over pairs. Required.
    method: What happens beyond it. Required.
    shift: Whether the energy at the cutoff is subtracted, under `Cut`. The default is `false`.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, cutoff: float | str, method: _CoulombMethod, shift: bool | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class CustomBonded(Word):
    """A formula over tuples of particles.

    energy: The energy of one term. Required.
    terms: The terms, written out.
    on: The tuples that each get a term.
    coeffs: With `on`, the parameters of each type.
    globals: Numbers that a stage can change. The default is `{}`.
    periodic: Whether separations go by nearest images, as they do by default. The default is `true`.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, energy: str, terms: Sequence[_Term] | NDArray[_t.Any] | None = ..., on: _Tuples | None = ..., coeffs: Mapping[str, Mapping[str, float | str]] | None = ..., globals: Mapping[str, float | str] | None = ..., periodic: bool | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class WgslBonded(Word):
    """A shader function over tuples of particles.

    path: The WGSL file. Required.
    terms: The terms, written out.
    on: The tuples that each get a term.
    coeffs: With `on`, the parameters of each type.
    globals: Numbers that a stage can change. The default is `{}`.
    buffers: Lists of numbers that the function can read. The default is `{}`.
    anchored: Whether the function reads coordinates; by default only if its terms have one particle.
    periodic: Whether separations go by nearest images, as they do by default. The default is `true`.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, path: str | PathLike[str], terms: Sequence[_Term] | NDArray[_t.Any] | None = ..., on: _Tuples | None = ..., coeffs: Mapping[str, Mapping[str, float | str]] | None = ..., globals: Mapping[str, float | str] | None = ..., buffers: Mapping[str, Sequence[float | str] | NDArray[_t.Any]] | None = ..., anchored: bool | None = ..., periodic: bool | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Cmap(Word):
    """A spline over two torsions.

    maps: The n² energies of each map. Required.
    terms: The terms. Required.
    periodic: Whether separations go by nearest images, as they do by default. The default is `true`.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, maps: Mapping[str, Sequence[float | str] | NDArray[_t.Any]], terms: Sequence[_CmapTerm] | NDArray[_t.Any], periodic: bool | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Gravity(Word):
    """A uniform acceleration.

    acceleration: In length/time². Required.
    selection: The particles that feel it; by default all.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, acceleration: Sequence[float | str] | NDArray[_t.Any], selection: _Selection | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class ElectricField(Word):
    """A uniform electric field.

    field: Force per charge. Required.
    selection: The particles that feel it; by default all.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, field: Sequence[float | str] | NDArray[_t.Any], selection: _Selection | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Push(Word):
    """The same force on each particle.

    force: The force. Required.
    selection: The particles that feel it; by default all.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, force: Sequence[float | str] | NDArray[_t.Any], selection: _Selection | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Wall(Word):
    """A repulsive Lennard-Jones wall.

    axis: The open axis that it lies across. Required.
    above: The coordinate that particles stay above.
    below: The coordinate that particles stay below.
    epsilon: Its strength. Required.
    sigma: Its thickness. Required.
    selection: The particles that feel it; by default all.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, axis: _Axis, above: float | str | None = ..., below: float | str | None = ..., epsilon: float | str, sigma: float | str, selection: _Selection | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class HarmonicWall(Word):
    """A wall that pushes back like a spring.

    axis: The open axis that it lies across. Required.
    above: The coordinate that particles stay above.
    below: The coordinate that particles stay below.
    k: The spring constant. Required.
    selection: The particles that feel it; by default all.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, axis: _Axis, above: float | str | None = ..., below: float | str | None = ..., k: float | str, selection: _Selection | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class ReflectingWall(Word):
    """A wall that mirrors position and velocity. It has no energy, and so no name or group.

    axis: The open axis that it lies across. Required.
    above: The coordinate that particles stay above.
    below: The coordinate that particles stay below.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, axis: _Axis, above: float | str | None = ..., below: float | str | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class CustomExternal(Word):
    """A formula in the coordinates of each particle.

    energy: The energy, in `x1`, `y1`, `z1`, `mass`, `charge` and the globals. Required.
    globals: Numbers that a stage can change. The default is `{}`.
    selection: The particles that feel it; by default all.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, energy: str, globals: Mapping[str, float | str] | None = ..., selection: _Selection | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Restraint(Word):
    """Springs to the starting positions.

    k: The spring constant, in ½k·d². Required.
    selection: The particles; by default all.
    axes: The axes along which it pulls; by default all.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, k: float | str, selection: _Selection | None = ..., axes: Sequence[_Axis] | NDArray[_t.Any] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Bias(Word):
    """A formula of collective variables.

    energy: The energy. Required.
    globals: Numbers that a stage can change. The default is `{}`.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, energy: str, globals: Mapping[str, float | str] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Metadynamics(Word):
    """A bias that grows wherever some variables have been.

    variables: The variables. Required.
    height: The energy of the first hill. Required.
    bias_factor: By how many times it lowers barriers in the end. It is over 1. Required.
    every: The steps between hills. Required.
    bias: The bias to start with at each point of the grid; by default none.
    name: The name under which its energy is reported; by default its kind.
    group: Its force group, from 0 to 31. The default is `0`.
    """
    def __init__(self, *, variables: _BiasedVariable | Sequence[_BiasedVariable] | NDArray[_t.Any], height: float | str, bias_factor: float | str, every: float | str, bias: Sequence[float | str] | NDArray[_t.Any] | None = ..., name: str | None = ..., group: float | str | None = ...) -> None: ...

class Arithmetic(Word):
    """The arithmetic mean.
    """
    def __init__(self) -> None: ...

class Geometric(Word):
    """The geometric mean.
    """
    def __init__(self) -> None: ...

class Hooke(Word):
    """A contact model.
    """
    def __init__(self) -> None: ...

class Hertz(Word):
    """A contact model.
    """
    def __init__(self) -> None: ...

class Plane(Word):
    """A flat one.

    point: Any point of it, at the start. Required.
    normal: Towards the grains. Required.
    velocity: How it moves, across or along itself. The default is `(0.0, 0.0, 0.0)`.
    """
    def __init__(self, *, point: Sequence[float | str] | NDArray[_t.Any], normal: Sequence[float | str] | NDArray[_t.Any], velocity: Sequence[float | str] | NDArray[_t.Any] | None = ...) -> None: ...

class Cut(Word):
    """It is left out.
    """
    def __init__(self) -> None: ...

class Dsf(Word):
    """Damped shifted force.

    alpha: The damping, in 1/length. Required.
    """
    def __init__(self, *, alpha: float | str) -> None: ...

class ReactionField(Word):
    """A dielectric continuum.

    dielectric: Its dielectric constant; by default 78.3. The default is `78.3`.
    """
    def __init__(self, *, dielectric: float | str | None = ...) -> None: ...

class Pme(Word):
    """Particle-mesh Ewald.

    tolerance: The relative error in the forces; by default 5e-4. The default is `0.0005`.
    """
    def __init__(self, *, tolerance: float | str | None = ...) -> None: ...

class Particles(Word):
    """Single particles, whose type is their species.
    """
    def __init__(self) -> None: ...

class Bonds(Word):
    """Bonds.

    Bonds of these types, at the `r0` of their force.
    """
    @_t.overload
    def __init__(self) -> None: ...
    @_t.overload
    def __init__(self, value: Sequence[str] | NDArray[_t.Any], /) -> None: ...

class Angles(Word):
    """Angles.

    Angles of these types, at the `theta0` of their force. Their two bonds must be held too.
    """
    @_t.overload
    def __init__(self) -> None: ...
    @_t.overload
    def __init__(self, value: Sequence[str] | NDArray[_t.Any], /) -> None: ...

class Dihedrals(Word):
    """Dihedrals.
    """
    def __init__(self) -> None: ...

class Impropers(Word):
    """Impropers.
    """
    def __init__(self) -> None: ...

class HydrogenBonds(Word):
    """Every bond to a hydrogen.
    """
    def __init__(self) -> None: ...

class RigidWater(Word):
    """Every oxygen that is bonded to two hydrogens and nothing else.
    """
    def __init__(self) -> None: ...

class Distances(Word):
    """Listed pairs.

    length: The distance. Required.
    pairs: The pairs, by id. Required.
    """
    def __init__(self, *, length: float | str, pairs: Sequence[Sequence[float | str] | NDArray[_t.Any]] | NDArray[_t.Any]) -> None: ...

class Minimize(Word):
    """FIRE minimisation.

    tolerance: The stage ends once the largest force is under this. The default is `0.0`.
    pressure: The pressure to which the box relaxes; by default it stays.
    coupling: Which edges change together; by default all under one pressure, and else none.
    steps: How many steps it takes. Required.
    frozen: Particles that stay where they are.
    remap_frozen: Whether a box that changes carries the frozen particles along; by default it does if they span it.
    globals: Values or ramps for the globals of forces. The default is `{}`.
    pour: Particles that enter during the stage.
    outlet: Where particles leave during the stage.
    """
    def __init__(self, *, tolerance: float | str | None = ..., pressure: _Pressure | None = ..., coupling: _Coupling | None = ..., steps: float | str, frozen: _Selection | None = ..., remap_frozen: bool | None = ..., globals: Mapping[str, float | str | tuple[float | str, float | str]] | None = ..., pour: _Pour | None = ..., outlet: _Outlet | None = ...) -> None: ...

class Nve(Word):
    """Velocity Verlet, and RATTLE under constraints.

    dt: The time step. Required.
    deform: How fast the box changes.
    steps: How many steps it takes. Required.
    frozen: Particles that stay where they are.
    remap_frozen: Whether a box that changes carries the frozen particles along; by default it does if they span it.
    globals: Values or ramps for the globals of forces. The default is `{}`.
    pour: Particles that enter during the stage.
    outlet: Where particles leave during the stage.
    """
    def __init__(self, *, dt: float | str, deform: _Deform | None = ..., steps: float | str, frozen: _Selection | None = ..., remap_frozen: bool | None = ..., globals: Mapping[str, float | str | tuple[float | str, float | str]] | None = ..., pour: _Pour | None = ..., outlet: _Outlet | None = ...) -> None: ...

class Langevin(Word):
    """Noise, and a friction of m/`tau`.

    dt: The time step. Required.
    temperature: A temperature, or a ramp over the stage. Required.
    tau: The thermostat's time constant. Required.
    thermostatted: The particles that the thermostat acts on; by default all.
    axes: The components of the velocities that it acts on; by default all.
    flow: Slabs whose mean velocities it leaves as they are.
    deform: How fast the box changes.
    steps: How many steps it takes. Required.
    frozen: Particles that stay where they are.
    remap_frozen: Whether a box that changes carries the frozen particles along; by default it does if they span it.
    globals: Values or ramps for the globals of forces. The default is `{}`.
    pour: Particles that enter during the stage.
    outlet: Where particles leave during the stage.
    """
    def __init__(self, *, dt: float | str, temperature: float | str | tuple[float | str, float | str], tau: float | str, thermostatted: _Selection | None = ..., axes: Sequence[_Axis] | NDArray[_t.Any] | None = ..., flow: _Flow | None = ..., deform: _Deform | None = ..., steps: float | str, frozen: _Selection | None = ..., remap_frozen: bool | None = ..., globals: Mapping[str, float | str | tuple[float | str, float | str]] | None = ..., pour: _Pour | None = ..., outlet: _Outlet | None = ...) -> None: ...

class NoseHoover(Word):
    """A Nosé-Hoover chain, whose first mass is dof·kT·`tau`².

    dt: The time step. Required.
    temperature: A temperature, or a ramp over the stage. Required.
    tau: The thermostat's time constant. Required.
    thermostatted: The particles that the thermostat acts on; by default all.
    axes: The components of the velocities that it acts on; by default all.
    flow: Slabs whose mean velocities it leaves as they are.
    deform: How fast the box changes.
    steps: How many steps it takes. Required.
    frozen: Particles that stay where they are.
    remap_frozen: Whether a box that changes carries the frozen particles along; by default it does if they span it.
    globals: Values or ramps for the globals of forces. The default is `{}`.
    pour: Particles that enter during the stage.
    outlet: Where particles leave during the stage.
    """
    def __init__(self, *, dt: float | str, temperature: float | str | tuple[float | str, float | str], tau: float | str, thermostatted: _Selection | None = ..., axes: Sequence[_Axis] | NDArray[_t.Any] | None = ..., flow: _Flow | None = ..., deform: _Deform | None = ..., steps: float | str, frozen: _Selection | None = ..., remap_frozen: bool | None = ..., globals: Mapping[str, float | str | tuple[float | str, float | str]] | None = ..., pour: _Pour | None = ..., outlet: _Outlet | None = ...) -> None: ...

class Bussi(Word):
    """Stochastic velocity rescaling. The kinetic energy relaxes in `tau`.

    dt: The time step. Required.
    temperature: A temperature, or a ramp over the stage. Required.
    tau: The thermostat's time constant. Required.
    thermostatted: The particles that the thermostat acts on; by default all.
    axes: The components of the velocities that it acts on; by default all.
    flow: Slabs whose mean velocities it leaves as they are.
    deform: How fast the box changes.
    steps: How many steps it takes. Required.
    frozen: Particles that stay where they are.
    remap_frozen: Whether a box that changes carries the frozen particles along; by default it does if they span it.
    globals: Values or ramps for the globals of forces. The default is `{}`.
    pour: Particles that enter during the stage.
    outlet: Where particles leave during the stage.
    """
    def __init__(self, *, dt: float | str, temperature: float | str | tuple[float | str, float | str], tau: float | str, thermostatted: _Selection | None = ..., axes: Sequence[_Axis] | NDArray[_t.Any] | None = ..., flow: _Flow | None = ..., deform: _Deform | None = ..., steps: float | str, frozen: _Selection | None = ..., remap_frozen: bool | None = ..., globals: Mapping[str, float | str | tuple[float | str, float | str]] | None = ..., pour: _Pour | None = ..., outlet: _Outlet | None = ...) -> None: ...

class Npt(Word):
    """`Bussi` with stochastic cell rescaling.

    dt: The time step. Required.
    temperature: A temperature, or a ramp over the stage. Required.
    tau: The relaxation time of the kinetic energy. Required.
    pressure: A pressure or a ramp over the stage, for all axes or for some. Required.
    tau_p: The relaxation time of the volume. Required.
    compressibility: An estimate of the isothermal compressibility, in 1/pressure. Required.
    coupling: Which edges change together; by default all under one pressure, and else none.
    thermostatted: The particles that the thermostat acts on; by default all.
    axes: The components of the velocities that it acts on; by default all.
    flow: Slabs whose mean velocities it leaves as they are.
    deform: How fast the box changes along the axes that have no pressure, and in its tilts.
    steps: How many steps it takes. Required.
    frozen: Particles that stay where they are.
    remap_frozen: Whether a box that changes carries the frozen particles along; by default it does if they span it.
    globals: Values or ramps for the globals of forces. The default is `{}`.
    pour: Particles that enter during the stage.
    outlet: Where particles leave during the stage.
    """
    def __init__(self, *, dt: float | str, temperature: float | str | tuple[float | str, float | str], tau: float | str, pressure: _Pressure, tau_p: float | str, compressibility: float | str, coupling: _Coupling | None = ..., thermostatted: _Selection | None = ..., axes: Sequence[_Axis] | NDArray[_t.Any] | None = ..., flow: _Flow | None = ..., deform: _Deform | None = ..., steps: float | str, frozen: _Selection | None = ..., remap_frozen: bool | None = ..., globals: Mapping[str, float | str | tuple[float | str, float | str]] | None = ..., pour: _Pour | None = ..., outlet: _Outlet | None = ...) -> None: ...

class Brownian(Word):
    """Overdamped motion.

    dt: The time step. Required.
    temperature: A temperature, or a ramp over the stage. Required.
    friction: Force per velocity. Required.
    propulsion: The speed at which particles swim along their own x axis. The default is `0.0`.
    rotational_diffusion: The rotational diffusion coefficient, in 1/time. The default is `0.0`.
    deform: How fast the box changes.
    steps: How many steps it takes. Required.
    frozen: Particles that stay where they are.
    remap_frozen: Whether a box that changes carries the frozen particles along; by default it does if they span it.
    globals: Values or ramps for the globals of forces. The default is `{}`.
    pour: Particles that enter during the stage.
    outlet: Where particles leave during the stage.
    """
    def __init__(self, *, dt: float | str, temperature: float | str | tuple[float | str, float | str], friction: float | str, propulsion: float | str | None = ..., rotational_diffusion: float | str | None = ..., deform: _Deform | None = ..., steps: float | str, frozen: _Selection | None = ..., remap_frozen: bool | None = ..., globals: Mapping[str, float | str | tuple[float | str, float | str]] | None = ..., pour: _Pour | None = ..., outlet: _Outlet | None = ...) -> None: ...

class Isotropic(Word):
    """A coupling.
    """
    def __init__(self) -> None: ...

class SemiIsotropic(Word):
    """A coupling.
    """
    def __init__(self) -> None: ...

class PerAxis(Word):
    """A coupling.
    """
    def __init__(self) -> None: ...

class Flexible(Word):
    """A coupling.
    """
    def __init__(self) -> None: ...

class Thermo(Word):
    """Rows of energies, temperature and pressure.

    path: A CSV file for the rows.
    every: The steps between rows. Required.
    """
    def __init__(self, *, path: str | PathLike[str] | None = ..., every: float | str) -> None: ...

class Trajectory(Word):
    """Frames.

    path: The file, whose extension names the format. Required.
    every: The steps between frames.
    per_decade: So many frames between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to write; by default all.
    per_atom: Whether each particle's force, energy and virial are written too. The default is `false`.
    structure: Whether each particle's crystal structure is written too. The default is `false`.
    clusters: With this, each particle's cluster is written too: the distance within which two are of one.
    """
    def __init__(self, *, path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., per_atom: bool | None = ..., structure: bool | None = ..., clusters: float | str | None = ...) -> None: ...

class Checkpoint(Word):
    """All that is needed to resume.

    path: The file. Required.
    every: The steps between checkpoints. Required.
    """
    def __init__(self, *, path: str | PathLike[str], every: float | str) -> None: ...

class Rdf(Word):
    """The radial distribution function.

    stage: The stage whose samples count, from 1; by default the latest, or with a `start` all.
    cutoff: The longest distance; by default twice the range of the forces, where the box has room for that.
    bins: The number of bins; by default 100. The default is `100`.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, stage: float | str | None = ..., cutoff: float | str | None = ..., bins: float | str | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class Msd(Word):
    """The mean squared displacement since the first sample.

    remove_drift: Whether the motion of the centre of mass is taken out; by default unless something holds the system.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, remove_drift: bool | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class PressureTensor(Word):
    """The six components of the pressure tensor. It takes no `selection`.

    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class Gyration(Word):
    """The mean squared radius of gyration and end-to-end distance of the molecules.

    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class NematicOrder(Word):
    """The nematic order parameter and its director.

    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class DensityProfile(Word):
    """The number density of each species in slabs.

    stage: The stage whose samples count, from 1; by default the latest, or with a `start` all.
    axis: The axis that the slabs lie across. Required.
    bins: The number of slabs; by default 100. The default is `100`.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, stage: float | str | None = ..., axis: _Axis, bins: float | str | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class BondLength(Word):
    """The mean length of the bonds.

    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class Diffusion(Word):
    """The mean squared displacement over many origins, and the diffusion coefficient.

    stage: The stage whose samples count, from 1; by default the latest.
    remove_drift: As for `Msd`.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, stage: float | str | None = ..., remove_drift: bool | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class SelfScattering(Word):
    """The self part of the intermediate scattering function.

    stage: The stage whose samples count, from 1; by default the latest.
    q: The wave number. Required.
    remove_drift: As for `Msd`.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, stage: float | str | None = ..., q: float | str, remove_drift: bool | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class VelocityCorrelation(Word):
    """The autocorrelation of the velocities.

    stage: The stage whose samples count, from 1; by default the latest.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, stage: float | str | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class Viscosity(Word):
    """The autocorrelation of the shear stress, and the viscosity. It takes no `selection`.

    stage: The stage whose samples count, from 1; by default the latest.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, stage: float | str | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class SurfaceTension(Word):
    """The tension of flat interfaces. It takes no `selection`.

    axis: The axis across them. Required.
    interfaces: How many of them the box has; by default 2. The default is `2`.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, axis: _Axis, interfaces: float | str | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class StructureFactor(Word):
    """The static structure factor.

    stage: The stage whose samples count, from 1; by default the latest, or with a `start` all.
    q_max: The highest wave number; by default 20 over the mean spacing of the particles.
    bins: The number of bins; by default 100. The default is `100`.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, stage: float | str | None = ..., q_max: float | str | None = ..., bins: float | str | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class VelocityProfile(Word):
    """The velocity and the temperature in slabs.

    stage: The stage whose samples count, from 1; by default the latest, or with a `start` all.
    axis: The axis that the slabs lie across. Required.
    bins: The number of slabs; by default 100. The default is `100`.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, stage: float | str | None = ..., axis: _Axis, bins: float | str | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class StressProfile(Word):
    """The pressure tensor in slabs.

    stage: The stage whose samples count, from 1; by default the latest, or with a `start` all.
    axis: The axis that the slabs lie across. Required.
    bins: The number of slabs; by default 100. The default is `100`.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, stage: float | str | None = ..., axis: _Axis, bins: float | str | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class CrystalStructure(Word):
    """The shares of the particles in fcc, hcp, bcc and icosahedral surroundings.

    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class Clusters(Word):
    """The number and the sizes of clusters.

    cutoff: The distance within which two particles are of one cluster. Required.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, cutoff: float | str, path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class FreeEnergy(Word):
    """The free energy of each window of the `replicas`.

    stage: The stage whose samples count, from 1; by default the latest.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, stage: float | str | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class Pmf(Word):
    """The potential of mean force from the windows of the `replicas`.

    stage: The stage whose samples count, from 1; by default the latest.
    variable: One of the `variables`. Required.
    bins: The number of bins; by default 50. The default is `50`.
    from_: Where they start; by default at the least sample.
    to: Where they end; by default at the greatest.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, stage: float | str | None = ..., variable: str, bins: float | str | None = ..., from_: float | str | None = ..., to: float | str | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class FreeEnergySurface(Word):
    """The free energy that a `Metadynamics` has mapped.

    force: The force's name, if there are several.
    path: The file. Required.
    every: The steps between samples.
    per_decade: So many samples between a step and ten times that step.
    cycle: The steps after which logarithmic spacing starts afresh.
    selection: The particles to measure; by default all.
    start: The step of the first sample; by default 0.
    """
    def __init__(self, *, force: str | None = ..., path: str | PathLike[str], every: float | str | None = ..., per_decade: float | str | None = ..., cycle: float | str | None = ..., selection: _Selection | None = ..., start: float | str | None = ...) -> None: ...

class Molecule(Word):
    """A colouring.
    """
    def __init__(self) -> None: ...

class Speed(Word):
    """A colouring.
    """
    def __init__(self) -> None: ...

class Energy(Word):
    """A colouring.
    """
    def __init__(self) -> None: ...

class Stress(Word):
    """A colouring.
    """
    def __init__(self) -> None: ...

class Orientation(Word):
    """A colouring.
    """
    def __init__(self) -> None: ...

class Order(Word):
    """A colouring.
    """
    def __init__(self) -> None: ...

class Cell(Word):
    """A colouring.
    """
    def __init__(self) -> None: ...

class Attribute(Word):
    """A colouring.
    """
    def __init__(self) -> None: ...

class Structure(Word):
    """A colouring.
    """
    def __init__(self) -> None: ...

class Cluster(Word):
    """A colouring.
    """
    def __init__(self) -> None: ...

class Ember(Word):
    """A colour map.
    """
    def __init__(self) -> None: ...

class Lagoon(Word):
    """A colour map.
    """
    def __init__(self) -> None: ...

class Balance(Word):
    """A colour map.
    """
    def __init__(self) -> None: ...

class Wheel(Word):
    """A colour map.
    """
    def __init__(self) -> None: ...
