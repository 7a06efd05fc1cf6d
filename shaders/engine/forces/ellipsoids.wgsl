// The biaxial Gay-Berne potential (Berardi, Fava and Zannoni, 1995; Everaers and Ejtehadi, 2003):
// U = 4ε(ϱ¹² − ϱ⁶)·η·χ, with ϱ = σ/(h + γσ) and h the estimated gap between the two surfaces.

#import engine/store
#import engine/rotation
#import engine/forces/sums

struct Body {
    // The body's axes in the lab, as columns.
    axes: real3x3,
    semi_axes: real3,
    // The relative well depths, to the power −1/μ.
    wells: real3,
}

fn body_of(particle: Particle, wells: real3) -> Body {
    let turn = read_attribute(ORIENTATION, particle.slot);
    let axes = real3x3(rotate(turn, real3(1.0, 0.0, 0.0)), rotate(turn, real3(0.0, 1.0, 0.0)), rotate(turn, real3(0.0, 0.0, 1.0)));
    // LAMMPS gives a point a radius of 1 when it meets an ellipsoid.
    let semi_axes = properties_of(particle).semi_axes;
    return Body(axes, select(semi_axes, real3(1.0), semi_axes.x == 0.0), wells);
}

fn is_isotropic(particle: Particle, wells: real3) -> bool {
    let semi_axes = properties_of(particle).semi_axes;
    return all(semi_axes == semi_axes.yzx) && all(wells == wells.yzx);
}

fn lab_tensor(axes: real3x3, diagonal: real3) -> real3x3 {
    return real3x3(axes[0] * diagonal.x, axes[1] * diagonal.y, axes[2] * diagonal.z) * transpose(axes);
}

// Of a symmetric matrix: its inverse times its determinant.
fn adjugate(matrix: real3x3) -> real3x3 {
    return real3x3(cross(matrix[1], matrix[2]), cross(matrix[2], matrix[0]), cross(matrix[0], matrix[1]));
}

fn shape_factor(semi_axes: real3) -> real {
    let girth = semi_axes.x * semi_axes.y;
    return (girth + semi_axes.z * semi_axes.z) * sqrt(girth);
}

// Adds the force and the torque on `mine`, and gives the pair's energy. `exponents` holds γ, υ and μ.
fn add_gay_berne(mine: Body, other: Body, apart: real3, epsilon: real, sigma: real, exponents: real3) -> real {
    let squared = dot(apart, apart);
    let distance = sqrt(squared);
    let squares = mine.semi_axes * mine.semi_axes;
    let my_shape = lab_tensor(mine.axes, squares);
    let shape = my_shape + lab_tensor(other.axes, other.semi_axes * other.semi_axes);
    let shape_determinant = dot(shape[0], adjugate(shape)[0]);
    let shape_inverse = adjugate(shape) * (1.0 / shape_determinant);
    let kappa = shape_inverse * apart;
    let shape_form = dot(apart, kappa);
    let contact = sqrt(2.0 * squared / shape_form);

    let my_well = lab_tensor(mine.axes, mine.wells);
    let well = my_well + lab_tensor(other.axes, other.wells);
    let iota = adjugate(well) * apart / dot(well[0], adjugate(well)[0]);
    let well_form = dot(apart, iota);

    let eta = 2.0 * shape_factor(mine.semi_axes) * shape_factor(other.semi_axes) / shape_determinant;
    let strength = 4.0 * epsilon * real_exp(0.5 * exponents.y * real_log(eta) + exponents.z * real_log(2.0 * well_form / squared));
    let rho = sigma / (distance - contact + exponents.x * sigma);
    let third = rho * rho * rho;
    let sixth = third * third;
    let energy = strength * sixth * (sixth - 1.0);
    let gap_slope = -6.0 * strength * sixth * (2.0 * sixth - 1.0) * rho / sigma;

    let gap_gradient = apart * ((distance - contact) / squared) + kappa * (contact / shape_form);
    let force = -gap_slope * gap_gradient - 2.0 * energy * exponents.z * (iota / well_form - apart / squared);
    var twist = real3();
    for (var axis = 0; axis < 3; axis++) {
        twist += squares[axis] * cross(mine.axes[axis], shape_inverse * mine.axes[axis]);
    }
    sums.force += force;
    sums.torque += gap_slope * contact / shape_form * cross(my_shape * kappa, kappa)
        + energy * (2.0 * exponents.z / well_form * cross(my_well * iota, iota) + exponents.y * twist);
    add_virial(apart, 0.5 * force);
    return energy;
}

// The same for bodies whose shapes and wells are both symmetric about the same body `axis`. Each tensor is then a
// multiple of the identity and one term along that axis, and a sum of two has its inverse in closed form.
struct Spheroid {
    axis: real3,
    // Across the axis, and what there is more along it: of the squared semi-axes, and of the wells as in `Body`.
    shape: real2,
    wells: real2,
    shape_factor: real,
}

fn spheroid_of(particle: Particle, wells: real3, axis: u32) -> Spheroid {
    let given = properties_of(particle).semi_axes;
    let semi_axes = select(given, real3(1.0), given.x == 0.0);
    let squares = semi_axes * semi_axes;
    let across = (axis + 1u) % 3u;
    let direction = rotate(read_attribute(ORIENTATION, particle.slot), real3(vec3u(0u, 1u, 2u) == vec3u(axis)));
    let shape = real2(squares[across], squares[axis] - squares[across]);
    return Spheroid(direction, shape, real2(wells[across], wells[axis] - wells[across]), shape_factor(semi_axes));
}

// What the inverse of the sum of two such tensors makes of the separation r: (r − along.x·u − along.y·w)·scale.
struct Solved {
    along: real2,
    scale: real,
    // The determinant times `scale`, and r·(that vector).
    minor: real,
    form: real,
}

// `projections` are those of r on the two axes u and w, and `cosine` is u·w.
fn solve_spheroids(mine: real2, other: real2, projections: real2, cosine: real, squared: real) -> Solved {
    let across = mine.x + other.x;
    let extra = real2(mine.y, other.y);
    let minor = (across + extra.x) * (across + extra.y) - extra.x * extra.y * cosine * cosine;
    let inverse = 1.0 / (minor * across);
    let along = extra * ((across + extra.yx) * projections - extra.yx * projections.yx * cosine) * (inverse * across);
    return Solved(along, inverse * minor, minor, (squared - dot(along, projections)) * (inverse * minor));
}

fn add_spheroids(mine: Spheroid, other: Spheroid, apart: real3, epsilon: real, sigma: real, exponents: real3) -> real {
    let squared = dot(apart, apart);
    let distance = sqrt(squared);
    let cosine = dot(mine.axis, other.axis);
    let projections = real2(dot(apart, mine.axis), dot(apart, other.axis));
    let shape = solve_spheroids(mine.shape, other.shape, projections, cosine, squared);
    let well = solve_spheroids(mine.wells, other.wells, projections, cosine, squared);
    let contact = sqrt(2.0 * squared / shape.form);

    let eta = 2.0 * mine.shape_factor * other.shape_factor * shape.scale / shape.minor;
    let strength = 4.0 * epsilon * real_exp(0.5 * exponents.y * real_log(eta) + exponents.z * real_log(2.0 * well.form / squared));
    let rho = sigma / (distance - contact + exponents.x * sigma);
    let third = rho * rho * rho;
    let sixth = third * third;
    let energy = strength * sixth * (sixth - 1.0);
    let gap_slope = -6.0 * strength * sixth * (2.0 * sixth - 1.0) * rho / sigma;

    // The weights of the two solved vectors in the energy's gradient.
    let weights = real2(gap_slope * contact / shape.form * shape.scale, 2.0 * energy * exponents.z / well.form * well.scale);
    let radial = (gap_slope * (distance - contact) - 2.0 * energy * exponents.z) / squared + weights.x + weights.y;
    let along = weights.x * shape.along + weights.y * well.along;
    let force = along.x * mine.axis + along.y * other.axis - radial * apart;
    let twist = weights.x * shape.along.x * shape.along.y + weights.y * well.along.x * well.along.y
        + energy * exponents.y * mine.shape.y * other.shape.y * cosine / shape.minor;
    sums.force += force;
    sums.torque += cross(mine.axis, along.x * apart - twist * other.axis);
    add_virial(apart, 0.5 * force);
    return energy;
}
