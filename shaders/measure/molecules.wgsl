// The squared radius of gyration and end-to-end distance of molecules.

#import measure/sums

// A stop on a walk along the bonds of a molecule, which makes it whole whatever its image flags say.
#shared
struct Stop {
    particle: u32,
    // Zero at a particle that the walk has passed before.
    mass: f32,
    // Whether this is the molecule's highest id. The walk starts at its lowest.
    is_end: u32,
}

var<storage> stops: array<Stop>;

// An item is the range of the stops of a walk through one molecule.
@compute @workgroup_size(WORKGROUP)
fn molecules(thread: Thread) {
    let item = item_at(thread_index(thread));
    var terms = mat2x4f();
    if item.x != NONE {
        var place = vec3f();
        var centre = vec3f();
        var mass = stops[item.x].mass;
        var spread = 0.0;
        for (var index = item.x + 1u; index < item.y; index++) {
            let stop = stops[index];
            place += between(stops[index - 1u].particle, stop.particle);
            let offset = place - centre;
            mass += stop.mass;
            centre += offset * (stop.mass / mass);
            spread += stop.mass * dot(offset, place - centre);
            if stop.is_end != 0u {
                terms[0].y = dot(place, place);
            }
        }
        terms[0].x = spread / mass;
    }
    add_up(thread, terms);
}
