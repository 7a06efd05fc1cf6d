// Rays, and where they meet spheres, ellipsoids and sticks.

#import picture/common

struct Ray {
    origin: vec3f,
    // Of unit length.
    direction: vec3f,
}

var<storage> spheres: array<vec4f>;
var<storage> sticks: array<Stick>;

fn camera_ray(pixel: vec2f) -> Ray {
    let place = 2.0 * pixel / vec2f(parameters.size) - 1.0;
    let offset = place.x * parameters.right - place.y * parameters.up;
    if parameters.perspective == 0u {
        return Ray(parameters.eye + offset, parameters.forward);
    }
    return Ray(parameters.eye, normalize(parameters.forward + offset));
}

// Working from the closest approach keeps small, distant spheres round in f32.
fn meet_sphere(from_centre: vec3f, direction: vec3f, radius: f32) -> f32 {
    let along = -dot(from_centre, direction);
    let closest = from_centre + along * direction;
    let half_chord_squared = radius * radius - dot(closest, closest);
    let distance = along - sqrt(max(half_chord_squared, 0.0));
    return select(FAR, distance, half_chord_squared > 0.0 && distance > 0.0);
}

fn meet_ellipsoid(index: u32, from_centre: vec3f, direction: vec3f) -> f32 {
    let rotation = particles[index].orientation;
    let radii = parameters.scale * appearances[index].radii;
    let squeezed = unrotate(rotation, direction) / radii;
    let rate = length(squeezed);
    let distance = meet_sphere(unrotate(rotation, from_centre) / radii, squeezed / rate, 1.0);
    return select(FAR, distance / rate, distance < FAR);
}

// A cylinder with a round end. Its other end lies inside its owner.
fn meet_stick(from_start: vec3f, direction: vec3f, reach: vec3f) -> f32 {
    let extent = length(reach);
    let axis = reach / extent;
    let across = direction - dot(direction, axis) * axis;
    let rate = max(length(across), 1e-6);
    let side = meet_sphere(from_start - dot(from_start, axis) * axis, across / rate, parameters.stick_radius);
    if side < FAR {
        let height = dot(from_start + side / rate * direction, axis);
        if height >= 0.0 && height <= extent {
            return side / rate;
        }
    }
    return meet_sphere(from_start - reach, direction, parameters.stick_radius);
}

// The distance at which the ray enters the shape, or FAR. What belongs to the particle `ignored` is never met.
fn meet(shape: u32, ray: Ray, ignored: u32) -> f32 {
    if parameters.stick_count > 0u && shape >= parameters.particle_count {
        let stick = sticks[shape - parameters.particle_count];
        let distance = meet_stick(ray.origin - spheres[stick.owner].xyz, ray.direction, stick.reach);
        return select(distance, FAR, stick.owner == ignored);
    }
    let sphere = spheres[shape];
    let from_centre = ray.origin - sphere.xyz;
    var distance = FAR;
    if parameters.ellipsoids == 0u {
        distance = meet_sphere(from_centre, ray.direction, sphere.w);
    } else if length(cross(from_centre, ray.direction)) < sphere.w {
        distance = meet_ellipsoid(shape, from_centre, ray.direction);
    }
    return select(distance, FAR, shape == ignored);
}

fn owner_of(shape: u32) -> u32 {
    if shape < parameters.particle_count {
        return shape;
    }
    return sticks[shape - parameters.particle_count].owner;
}

fn normal_at(shape: u32, point: vec3f) -> vec3f {
    let offset = point - spheres[owner_of(shape)].xyz;
    if shape >= parameters.particle_count {
        let reach = sticks[shape - parameters.particle_count].reach;
        return normalize(offset - saturate(dot(offset, reach) / dot(reach, reach)) * reach);
    }
    if parameters.ellipsoids == 0u {
        return normalize(offset);
    }
    let rotation = particles[shape].orientation;
    let radii = appearances[shape].radii;
    return normalize(rotate(rotation, unrotate(rotation, offset) / (radii * radii)));
}

// The light that reaches a particle, as moments over the directions it comes from, in pairs of f16:
// (x, y), (z, the lamp's share), (xx, yy), (zz, xy), (xz, yz).
#shared
struct Light {
    moments: array<u32, 5>,
}
