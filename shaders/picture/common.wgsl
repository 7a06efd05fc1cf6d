// What all kernels of a picture share. Lengths are relative to the box's origin.

#import particle_view
#import picture/geometry

// A plane through `point` whose `direction` points at the particles, or a cylinder along that.
#shared
struct Wall {
    point: vec3f,
    // Zero for a plane, and negative if the particles are outside.
    radius: f32,
    direction: vec3f,
    // How far a cylinder has turned, in radians.
    turn: f32,
}

#shared
struct Parameters {
    eye: vec3f,
    perspective: u32,
    // From the centre of the picture to its right and top edges: at unit distance under perspective, else anywhere.
    right: vec3f,
    particle_count: u32,
    up: vec3f,
    stick_count: u32,
    forward: vec3f,
    ellipsoids: u32,
    grid_origin: vec3f,
    cell_width: f32,
    grid_size: vec3u,
    entry_capacity: u32,
    edges: array<vec4f, 3>,
    periodic: vec3f,
    flat: u32,
    // Particles for which dot(centre, slice.xyz) > slice.w are hidden.
    slice: vec4f,
    size: vec2u,
    samples: u32,
    scale: f32,
    stick_radius: f32,
    color_by: u32,
    ray_budget: u32,
    value_range: vec2f,
    depth_range: vec2f,
    occlusion: f32,
    line_width: f32,
    light_background: u32,
    occlusion_reach: f32,
    wall_count: u32,
    marks_spin: u32,
    color_map: array<vec4f, 16>,
    walls: array<Wall, 8>,
}

// What does not change about a particle. A hidden one has no radii. A colour is sRGB, and its alpha is zero if the particle is marked.
#shared
struct Appearance {
    radii: vec3f,
    color: u32,
}

// Half a bond, from its owner's centre to the middle of the bond. It is hidden if its reach is zero.
#shared
struct Stick {
    reach: vec3f,
    owner: u32,
}

var<uniform> parameters: Parameters;
var<storage> particles: array<ParticleView>;
var<storage> appearances: array<Appearance>;

// Shapes are numbered with the particles first, then the sticks.
const NOTHING = 0xffffffffu;

fn cell_index(cell: vec3i) -> u32 {
    return u32(cell.x) + parameters.grid_size.x * (u32(cell.y) + parameters.grid_size.y * u32(cell.z));
}

// The direction towards the lamp, which moves with the camera.
fn lamp() -> vec3f {
    return normalize(-0.4 * normalize(parameters.right) + 0.62 * normalize(parameters.up) - 0.72 * parameters.forward);
}
