// Finds the contacts of each grain, and what they do to it.
//
// The smaller of two grains *owns* their shear spring, so a grain owns few whatever the sizes are. Its partner reads the
// spring and comes to the same force, but writes nothing.

#import engine/contacts/loads
#import engine/contacts/records
#import engine/dynamics/motion
#import engine/forces/coordinates
#import engine/forces/flow
#import engine/forces/gather
#define WALKS_GHOSTS

fn first_record(half: u32, tag: u32) -> u32 {
    return record_at_step(clock.step.x + half, tag);
}

struct Grain {
    tag: u32,
    radius: real,
    // Zero if it is frozen.
    inverse_mass: real,
    velocity: real3,
    // Its angular velocity times its radius.
    spin: real3,
}
var<private> grain: Grain;

// The springs that each grain has written, at the place of its first lane.
var<workgroup> spring_counts: array<atomic<u32>, WORKGROUP>;
var<private> first_lane: u32;
var<private> spring_count: u32;

fn grain_of(particle: Particle) -> Grain {
    let properties = properties_of(particle);
    let radius = properties.semi_axes.x;
    let spin = read_attribute(SPIN, particle.slot).xyz * (radius * properties.inverse_moments.z);
    let inverse_mass = select(properties.inverse_mass, real(0.0), is_frozen(properties));
    return Grain(tag_of(particle.slot), radius, inverse_mass, peculiar_velocity(particle), spin);
}

fn stretch_between(owner: u32, partner: u32) -> real3 {
    let first = first_record(0u, owner);
    // Four loads are under way at once. Whatever follows the end of a list is stale.
    for (var place = first; place < first + MOST_CONTACTS; place += 4u) {
        let partners = vec4u(shear_records[place].partner, shear_records[place + 1u].partner, shear_records[place + 2u].partner, shear_records[place + 3u].partner);
        let ends = select(vec4u(4u), vec4u(0u, 1u, 2u, 3u), (partners == vec4u(partner)) | (partners == vec4u(NONE)));
        let end = min(min(ends.x, ends.y), min(ends.z, ends.w));
        if end < 4u {
            let record = shear_records[place + end];
            return select(real3(), record.stretch * settings.methods.contact_law.moves, record.partner == partner);
        }
    }
    return real3();
}

fn keep_spring(partner: u32, stretch: real3) {
    if all(stretch == real3()) {
        return;
    }
#if MANY_LANES
    let place = atomicAdd(&spring_counts[first_lane], 1u);
#else
    let place = spring_count;
    spring_count++;
#end
    if place < MOST_CONTACTS {
        shear_records[first_record(1u, grain.tag) + place] = ShearRecord(stretch, partner);
    }
}

// One contact, as this thread's grain sees it.
struct Touch {
    // Towards this grain.
    normal: real3,
    overlap: real,
    reduced_radius: real,
    inverse_mass: real,
    // Of this grain's surface against the other.
    velocity: real3,
    stretch: real3,
}

struct Resolved {
    force: real3,
    stretch: real3,
}

fn resolve(touch: Touch) -> Resolved {
    let law = settings.methods.contact_law;
    let scale = select(real(1.0), sqrt(touch.overlap * touch.reduced_radius), law.is_hertz != 0u);
    let damping = law.damping * law.moves / touch.inverse_mass;
    let parting = dot(touch.velocity, touch.normal);
    let slip = touch.velocity - parting * touch.normal;
    let pushing = scale * (law.stiffness.x * touch.overlap - damping.x * parting);
    var stretch = touch.stretch + slip * clock.pending_dt;
    stretch -= dot(stretch, touch.normal) * touch.normal;
    let dashpot = damping.y * slip;
    var holding = law.stiffness.y * stretch + dashpot;
    let size = scale * sqrt(dot(holding, holding));
    let limit = law.friction * abs(pushing);
    if size > limit {
        holding *= limit / size;
        stretch = (holding - dashpot) / law.stiffness.y;
    }
    if clock.pending_dt == 0.0 || law.stiffness.y == 0.0 {
        stretch = touch.stretch;
    }
    return Resolved(pushing * touch.normal - scale * holding, stretch);
}

fn add_contact_force(force: real3, normal: real3) {
    sums.force += force;
    sums.torque += grain.radius * cross(force, normal);
}

fn pair(me: Particle, other: Particle, apart: real3, weights: real2, counts: bool) {
    let squared = dot(apart, apart);
    let radius = properties_of(other).semi_axes.x;
    let reach = grain.radius + radius;
    if !counts || squared >= reach * reach || squared == 0.0 || radius == 0.0 || weights.x == 0.0 {
        return;
    }
    let partner = grain_of(other);
    let distance = sqrt(squared);
    if grain.inverse_mass + partner.inverse_mass == 0.0 || distance >= reach {
        return;
    }
    let normal = apart / distance;
    let velocity = grain.velocity - partner.velocity + flow_across(apart) + cross(normal, grain.spin + partner.spin);
    let owns = grain.radius < radius || (grain.radius == radius && grain.tag < partner.tag);
    let tags = select(vec2u(partner.tag, grain.tag), vec2u(grain.tag, partner.tag), owns);
    let stretch = stretch_between(tags.x, tags.y) * select(real(-1.0), real(1.0), owns);
    let inverse_mass = grain.inverse_mass + partner.inverse_mass;
    let resolved = resolve(Touch(normal, reach - distance, grain.radius * radius / reach, inverse_mass, velocity, stretch));
    add_contact_force(weights.x * resolved.force, normal);
    add_virial(0.5 * apart, weights.x * resolved.force);
    if owns {
        keep_spring(partner.tag, resolved.stretch);
    }
}

fn bonded(me: Particle, link: vec4u) {}

fn time_of_walls() -> real2 {
    return two_float_add(shear_records[first_record(0u, settings.tags)].stretch.xy, real2(clock.pending_dt, 0.0));
}

#if HAS_GRAIN_WALLS
fn offset_from_wall(me: Particle, wall: ContactWall, axis: u32) -> real {
    let moved = two_float_multiply(time_of_walls(), real2(wall.velocity[axis], wall.velocity_low[axis]));
    return two_float_add(coordinate(me, axis), -two_float_add(real2(wall.point[axis], wall.point_low[axis]), moved)).x;
}

fn single(me: Particle) {
    if grain.inverse_mass == 0.0 {
        return;
    }
    for (var number = 0u; number < GRAIN_WALLS; number++) {
        let wall = settings.methods.contact_walls[number];
        let offset = real3(offset_from_wall(me, wall, 0u), offset_from_wall(me, wall, 1u), offset_from_wall(me, wall, 2u));
        var distance = dot(offset, wall.direction);
        var normal = wall.direction;
        if wall.radius != 0.0 {
            let outwards = offset - distance * wall.direction;
            let from_axis = sqrt(dot(outwards, outwards));
            distance = wall.radius - sign(wall.radius) * from_axis;
            normal = select(real3(1.0, 0.0, 0.0), outwards / from_axis, from_axis > 0.0) * -sign(wall.radius);
        }
        if distance < grain.radius {
            let surface = wall.velocity - wall.angular_velocity * wall.radius * cross(wall.direction, normal);
            let velocity = grain.velocity - surface + cross(normal, grain.spin);
            let stretch = stretch_between(grain.tag, FIRST_WALL + number);
            let resolved = resolve(Touch(normal, grain.radius - distance, grain.radius, grain.inverse_mass, velocity, stretch));
            add_contact_force(resolved.force, normal);
            keep_spring(FIRST_WALL + number, resolved.stretch);
        }
    }
}
#else
fn single(me: Particle) {}
#end

fn store_load(column: u32, share: Share, part: real3, local: u32) {
    let sum = lanes_sum3(part, local);
    if share.leads {
        partial_sums[load_index(column, share.slot)] = real4(sum, 0.0);
    }
}

@compute @workgroup_size(WORKGROUP)
fn find_contacts(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let first = first_thread(group, groups);
    if first >= segment.end {
        return;
    }
    if workgroup_is_idle(local) {
        return;
    }
    let share = share_of(first + local);
    let me = load_particle(share.slot);
    grain = grain_of(me);
#if MANY_LANES
    first_lane = local - share.lane;
    atomicStore(&spring_counts[local], 0u);
    workgroupBarrier();
#end
    if share.present && grain.radius * settings.methods.contact_law.acts > 0.0 {
        gather(me, first + local);
    }
#if MANY_LANES
    workgroupBarrier();
    spring_count = atomicLoad(&spring_counts[first_lane]);
#end
    if share.leads && spring_count < MOST_CONTACTS {
        shear_records[first_record(1u, grain.tag) + spring_count].partner = NONE;
    } else if share.leads && spring_count > MOST_CONTACTS {
        fail(JAMMED, grain.tag, NONE);
    }
    if first + local == 0u {
        shear_records[first_record(1u, settings.tags)].stretch = real3(time_of_walls(), 0.0);
    }
#if FLAT
    sums.force.z = 0.0;
    sums.torque = real3(0.0, 0.0, sums.torque.z);
#end
    store_load(LOAD_FORCE, share, sums.force, local);
    store_load(LOAD_TORQUE, share, sums.torque, local);
#if WANTS_VIRIAL
    store_load(LOAD_NORMAL_VIRIAL, share, sums.virial_normal, local);
    store_load(LOAD_SHEAR_VIRIAL, share, sums.virial_shear, local);
#end
}
