// Lists the shapes for a rasteriser, which draws them with `impostors.wgsl`.

#import picture/color

#shared
struct Impostor {
    centre: vec3f,
    color: u32,
    // All are zero for a hidden shape.
    radii: vec3f,
    is_stick: u32,
    // An ellipsoid's quaternion, or a stick's reach.
    pose: vec4f,
}

var<storage> spheres: array<vec4f>;
var<storage> sticks: array<Stick>;
var<storage, read_write> impostors: array<Impostor>;

@compute @workgroup_size(GROUP)
fn list_impostors(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let shape = id.y * groups.x * GROUP + id.x;
    var impostor = Impostor();
    var owner = shape;
    if shape < parameters.particle_count {
        impostor.radii = select(vec3f(), parameters.scale * appearances[shape].radii, spheres[shape].w > 0.0);
        impostor.pose = particles[shape].orientation;
    } else if shape < parameters.particle_count + parameters.stick_count {
        let stick = sticks[shape - parameters.particle_count];
        owner = stick.owner;
        impostor.radii = select(vec3f(), vec3f(parameters.stick_radius), any(stick.reach != vec3f()));
        impostor.pose = vec4f(stick.reach, 0.0);
        impostor.is_stick = 1u;
    } else {
        return;
    }
    impostor.centre = spheres[owner].xyz;
    impostor.color = pack4x8unorm(vec4f(color_of(owner), 1.0));
    impostors[shape] = impostor;
}
