// Turns particles and bonds into the shapes to draw.

#import picture/common

// The centre and the largest radius, which is zero for a hidden particle.
var<storage, read_write> spheres: array<vec4f>;
var<storage, read_write> sticks: array<Stick>;
var<storage> bonds: array<u32>;

@compute @workgroup_size(GROUP)
fn place_spheres(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let index = id.y * groups.x * GROUP + id.x;
    if index < parameters.particle_count {
        let centre = particles[index].position;
        let shown = dot(centre, parameters.slice.xyz) <= parameters.slice.w;
        spheres[index] = vec4f(centre, select(0.0, parameters.scale * largest(appearances[index].radii), shown));
    }
}

// Each half of a bond points at the nearest image of the other end, so none streaks across the box.
@compute @workgroup_size(GROUP)
fn place_sticks(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let index = id.y * groups.x * GROUP + id.x;
    if index >= parameters.stick_count {
        return;
    }
    let owner = bonds[index];
    let near = spheres[owner];
    let far = spheres[bonds[index ^ 1u]];
    var separation = far.xyz - near.xyz;
    separation -= parameters.edges[2].xyz * round(separation.z / parameters.edges[2].z) * parameters.periodic.z;
    separation -= parameters.edges[1].xyz * round(separation.y / parameters.edges[1].y) * parameters.periodic.y;
    separation -= parameters.edges[0].xyz * round(separation.x / parameters.edges[0].x) * parameters.periodic.x;
    let reach = 0.5 * separation;
    let inner_radius = parameters.scale * smallest(appearances[owner].radii);
    let buried = dot(reach, reach) + parameters.stick_radius * parameters.stick_radius < inner_radius * inner_radius;
    sticks[index] = Stick(select(reach, vec3f(), buried || near.w == 0.0 || far.w == 0.0), owner);
}
