// A particle as drawing and measuring shaders see it. Arrays of these are in ascending id.
#shared
struct ParticleView {
    // Wrapped into the box, and relative to its origin.
    position: vec3f,
    // The id of its cell in the neighbor search.
    cell: u32,
    velocity: vec3f,
    // Its share of the potential energy, if asked for.
    energy: f32,
    image: vec3i,
    // The trace of its share of the virial, if asked for.
    virial: f32,
    // A quaternion as x, y, z, w.
    orientation: vec4f,
}
