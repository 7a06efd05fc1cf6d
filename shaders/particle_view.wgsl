// A particle as drawing and measuring shaders see it. Arrays of these are in ascending id.
#shared
struct ParticleView {
    // Wrapped into the box, and relative to its origin.
    position: vec3f,
    cell: u32,
    velocity: vec3f,
    energy: f32,
    image: vec3i,
    virial: f32,
    orientation: vec4f,
}
