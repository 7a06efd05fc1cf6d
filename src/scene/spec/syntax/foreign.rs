//! Names that people bring from other programs, in lower case and without punctuation.
//!
//! Each row starts with one of jostle's own kinds or fields, and holds wherever that could stand.

const BAROSTAT: &str = "`Npt` uses stochastic cell rescaling, which samples the true ensemble";
const PAIR_FORMULA: &str = "write its energy as a `CustomPair`";
const BONDED_FORMULA: &str = "write its energy as a `CustomBonded`";
const RIGID: &str = "`constraints` hold distances, small molecules and water";
const MANY_BODY: &str = "its many-body potentials are `Eam`, `Tersoff` and `StillingerWeber`";
const SHAPES: &str = "combine `Block`, `Sphere` and `Cylinder` with `All`, `Any` and `Not`";
const AXES: &str = "`coupling` is `Isotropic`, or `PerAxis` to let each length change by itself";

/// Features that jostle lacks: where they would stand, their names, what they are, and what there is instead.
#[rustfmt::skip]
pub(super) const LACKING: &[(&str, &str, &str, &str)] = &[
    // Fields of the scene.
    ("version", "rigid rigidbodies bodies", "rigid bodies", RIGID),
    ("version", "replicas replicaexchange exchange temper", "replicas or replica exchange", "run the scene once for each `seed`"),
    ("version", "params parameters", "parameters of a scene", "write each number out; a force's `globals` can change by stage"),
    ("version", "attributes", "attributes of single particles", "give each value a species of its own"),
    ("version", "variables colvars collectivevariables plumed", "collective variables", "`CustomBonded` reads distances and angles of particles"),
    ("version", "derivatives lambda lambdas freeenergy", "derivatives for free energies", "`jostle energy` gives the energy at each value of a global"),
    ("version", "virtualsites vsites", "virtual sites", ""),
    ("version", "neighbor neighbors neighborlist nlist nstlist skin rlist neighmodify", "settings for the neighbor lists", "it chooses them itself"),
    ("version", "ranks processors gpus domains", "runs on several GPUs", ""),
    ("version", "include import", "scenes in several files", ""),
    ("Lj", "si cgs electron micro nano", "such units", "convert to `Lj`, `Real`, `Metal` or `Md`"),
    // Particles.
    ("Lattice", "gromacs gro top amber prmtop charmm psf", "reader for that program's topology", "export an OpenMM system for `OpenMm`"),
    ("Lattice", "molecule molecules insertmolecules packmol", "builder that inserts molecules", "use `Chains`, `Water`, `List` or a `File`"),
    ("Lattice", "pour deposit", "particles that are added during a run", ""),
    ("Lattice", "rigid rigidbody rigidbodies", "rigid bodies", RIGID),
    ("Fcc", "nacl rocksalt cscl zincblende wurtzite perovskite honeycomb graphene graphite kagome", "such lattice", "give one of its lattices a `basis`"),
    ("Spce", "tip4p tip4p2005 tip4pew tip4pice tip4pfb tip4pd tip5p opc swm4ndp", "four- or five-site water, which needs virtual sites", "its models are `Spce` and `Tip3p`"),
    ("Spce", "spc spcfw opc3 tip3pfb tips3p mw", "builder for that model, whose parameters differ", "bring it in a `File`, or by `OpenMm`"),
    ("Cylinder", "cone prism plane ellipsoid ellipse torus", "such shape", SHAPES),
    ("Temperature", "ramp profile uniform", "such distribution of velocities", "a builder's `velocity` moves its `region`"),
    // Forces.
    ("LennardJones", "tersoffmod tersoffzbl swmod swangletable", "such variant", MANY_BODY),
    ("LennardJones", "meam adp eim edip vashishta bop axilrodteller atm custommanyparticle custommanyparticleforce", "such potential", MANY_BODY),
    ("LennardJones", "reax reaxff reaxc airebo rebo comb comb3", "reactive force fields", ""),
    ("LennardJones", "snap pace ace mace deepmd nequip gap mliap torchforce", "machine-learned potentials", ""),
    ("LennardJones", "granular gran granhooke granhookehistory granhertz granhertzhistory hooke hertz hertzmindlin dem", "granular contacts", "`CustomPair` can repel, but has no friction"),
    ("LennardJones", "drude drudeforce amoeba amoebamultipoleforce thole qeq dipole", "dipoles or polarisable models", ""),
    ("LennardJones", "gbsa gbsaobcforce customgbforce generalizedborn implicitsolvent", "implicit solvent", ""),
    ("LennardJones", "bias metadynamics umbrella plumed colvars pull customcvforce customcentroidbondforce", "biases on collective variables", "`CustomBonded` can restrain distances and angles of particles"),
    ("LennardJones", "ljpme ljlong", "long-range dispersion on a mesh", "`LennardJones` has `tail: true`"),
    ("LennardJones", "ljcharmm ljfsw ljgromacs forceshiftedlj", "such switch for Lennard-Jones", PAIR_FORMULA),
    ("LennardJones", "mie gauss gaussian born bornmayer zbl dlvo colloid ljexpand expandedlj ljclass2 lj96 lj1208 moliere", "such built-in pair force", PAIR_FORMULA),
    ("LennardJones", "ureybradley charmmangle quarticbond class2 cosinesquared cosinesquaredangle g96bond g96angle restrictedbending", "such built-in bonded force", BONDED_FORMULA),
    ("LennardJones", "rigid rigidbody rigidbodies", "rigid bodies", RIGID),
    ("LennardJones", "andersen andersenthermostat", "Andersen thermostat", "use a `Langevin` stage"),
    ("LennardJones", "montecarlobarostat", "Monte Carlo barostat", BAROSTAT),
    ("switch", "charmmswitch forceswitch", "CHARMM's switch", "`switch` is OpenMM's, which is another function; `CustomPair` takes any"),
    ("Pme", "ewald pppm p3m p3mad msm fmm", "such method", "`Pme` converges to the same sum"),
    ("Pme", "wolf debye", "such method", "`Dsf` is the damped sum with shifted forces, and `Yukawa` is screened"),
    ("Pme", "slab pmeslab ewald3dc elc", "correction for slabs", ""),
    ("Geometric", "sixthpower waldmanhagler kong fenderhalsey", "such mixing rule", "give each pair in `coeffs`"),
    // Constraints.
    ("RigidWater", "rigid rigidbody rigidbodies body", "rigid bodies", "`Distances` holds any pairs, and `RigidWater` water"),
    ("RigidWater", "shake rattle lincs ccma", "choice of solver", "say what to hold, as with `HydrogenBonds` or `Bonds([...])`"),
    ("RigidWater", "allbonds hangles allangles", "such shorthand", "list the types in `Bonds([...])` and `Angles([...])`"),
    ("RigidWater", "virtualsite virtualsites", "virtual sites", ""),
    // Stages.
    ("Nve", "berendsen tempberendsen nvtberendsen pressberendsen nptberendsen", "Berendsen thermostat or barostat", "`Bussi` and `Npt` relax in the same way, with the true fluctuations"),
    ("Nve", "andersen loweandersen", "Andersen thermostat", "`Langevin` is the nearest"),
    ("Nve", "nph", "stage at constant enthalpy", "`Npt` has a thermostat"),
    ("Nve", "npat npgt", "semi-isotropic coupling", AXES),
    ("Nve", "parrinellorahman mtk mttk montecarlobarostat", "such barostat", BAROSTAT),
    ("Nve", "cg conjugategradient steep steepestdescent lbfgs", "such minimiser", "`Minimize` uses FIRE"),
    ("Nve", "montecarlo mc gcmc hpmc muvt", "Monte Carlo moves", ""),
    ("Nve", "remd replicaexchange temper paralleltempering", "replicas or replica exchange", ""),
    ("Nve", "rigid rigidnve rigidnvt rigidnpt", "rigid bodies", RIGID),
    ("Nve", "respa mts", "multiple time steps", ""),
    ("Nve", "neb pimd rpmd", "chains of replicas", ""),
    ("Nve", "mpcd srd", "multiparticle collision dynamics", "the `Dpd` force keeps hydrodynamics"),
    ("Isotropic", "semiisotropic semiiso xy membrane surfacetension", "semi-isotropic coupling", "`PerAxis` lets each length change by itself, and does not tie x to y"),
    ("Isotropic", "triclinic tri full flexible", "barostat for the tilts", "`PerAxis` changes the three lengths"),
    ("tau_p", "barostat pcoupl", "choice of barostat", BAROSTAT),
    ("tau_p", "surfacetension", "semi-isotropic coupling", AXES),
    ("tau_p", "deform", "`deform` under a barostat", ""),
    ("frozen", "rigid", "rigid bodies", RIGID),
];

/// Features that it has: where they stand, their other names, and how they are written here.
#[rustfmt::skip]
pub(super) const SYNONYMS: &[(&str, &str, &str)] = &[
    ("version", "stages integrator thermostat barostat", "a stage in `run`"),
    ("version", "outputs dump thermo reporters", "`output`"),
    ("version", "groups", "`selections`"),
    ("version", "types masses", "`species`"),
    ("version", "atoms", "`particles`"),
    ("periodic", "boundary pbc", "`periodic`"),
    ("Lj", "reduced", "`Lj`"),
    ("Md", "gromacs openmm", "`Md`"),
    ("Lattice", "readdata data lammps pdb xyz gsd", "`File`"),
    ("Fcc", "hex triangular", "`Hexagonal`, or in three dimensions `Hcp`"),
    ("Cylinder", "union", "`Any`"),
    ("Cylinder", "intersect intersection", "`All`"),
    ("Cylinder", "box slab", "`Block`"),
    ("Cylinder", "circle disc disk", "`Sphere`"),
    ("LennardJones", "lj ljcut", "`LennardJones`"),
    ("LennardJones", "wca", "`LennardJones` with `shift: true` and a `cutoff` of 1.122462 sigma"),
    ("LennardJones", "buck", "`Buckingham`"),
    ("LennardJones", "eamalloy eamfs finnissinclair", "`Eam`"),
    ("LennardJones", "sw", "`StillingerWeber`"),
    ("LennardJones", "pme pppm ewald coullong", "`Coulomb` with `method: Pme`"),
    ("LennardJones", "fene fenewca", "`FeneBond`"),
    ("LennardJones", "harmonic", "`HarmonicBond`, `HarmonicAngle` or `HarmonicImproper`"),
    ("LennardJones", "periodictorsion periodictorsionforce", "`PeriodicDihedral`"),
    ("LennardJones", "customnonbonded customnonbondedforce", "`CustomPair`"),
    ("LennardJones", "custombond customangle customtorsion customdihedral customcompoundbondforce", "`CustomBonded`"),
    ("LennardJones", "addforce constantforce", "`Push`"),
    ("cutoff", "rcut rc rvdw rcoulomb", "`cutoff`"),
    ("Geometric", "lorentzberthelot", "`Arithmetic`"),
    ("RigidWater", "hbonds", "`HydrogenBonds`"),
    ("version", "hmr massrepartitionfactor", "`hydrogen_mass`"),
    ("RigidWater", "settle", "`RigidWater`"),
    ("Nve", "vrescale csvr tempcsvr", "`Bussi`"),
    ("Nve", "verlet velocityverlet leapfrog constantvolume", "`Nve`"),
    ("Nve", "langevinmiddle baoab", "`Langevin`"),
    ("Nve", "crescale constantpressure", "`Npt`"),
    ("Nve", "fire em minimise", "`Minimize`"),
    ("Nve", "bd overdamped", "`Brownian`"),
    ("Nve", "dpd", "an `Nve` stage with the `Dpd` force"),
    ("Nve", "sllod nvtsllod shear", "`deform`, a field of a stage"),
    ("Isotropic", "iso", "`Isotropic`"),
    ("Isotropic", "anisotropic aniso", "`PerAxis`"),
    ("dt", "timestep", "`dt`"),
    ("steps", "nsteps", "`steps`"),
    ("tau", "taut tdamp damp", "`tau`"),
    ("tau_p", "pdamp", "`tau_p`"),
];
