// The momentum and the mass of each slab. A thread looks after one slab, so every sum has a fixed order.

#import engine/dynamics/flow

var<workgroup> momenta: array<real4, WORKGROUP>;
var<workgroup> slabs: array<u32, WORKGROUP>;

@compute @workgroup_size(WORKGROUP)
fn sum_slabs(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    if workgroup_is_idle(local) {
        return;
    }
    let flow = settings.methods.flow;
    var sum = real4();
    for (var first = group.x * WORKGROUP; first < settings.count; first += flow.workgroups * WORKGROUP) {
        let slot = min(first + local, settings.count - 1u);
        let properties = properties_of(load_particle(slot));
        momenta[local] = real4(read_next_attribute(VELOCITY, slot).xyz, 1.0) * properties.mass;
        slabs[local] = select(NONE, slab_of(slot), slot == first + local && is_owned(slot) && is_thermostatted(properties));
        workgroupBarrier();
        if local < flow.bins {
            for (var other = 0u; other < WORKGROUP; other++) {
                sum += select(real4(), momenta[other], slabs[other] == local);
            }
        }
        workgroupBarrier();
    }
    if local < flow.bins {
        partial_sums[flow.start + (1u + group.x) * flow.bins + local] = sum;
    }
}

@compute @workgroup_size(WORKGROUP)
fn total_slabs(@builtin(local_invocation_index) local: u32) {
    let flow = settings.methods.flow;
    if idle() || local >= flow.bins {
        return;
    }
    var sum = real4();
    for (var row = 1u; row <= flow.workgroups; row++) {
        sum += partial_sums[flow.start + row * flow.bins + local];
    }
    partial_sums[flow.start + local] = sum;
}
