// The camera's rays, and where rays meet the shapes of a picture.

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

// The distance at which the ray enters the shape, or FAR. What belongs to the particle `ignored` is never met.
fn meet(shape: u32, ray: Ray, ignored: u32) -> f32 {
    if parameters.stick_count > 0u && shape >= parameters.particle_count {
        let stick = sticks[shape - parameters.particle_count];
        let distance = meet_stick(ray.origin - spheres[stick.owner].xyz, ray.direction, stick.reach, parameters.stick_radius);
        return select(distance, FAR, stick.owner == ignored);
    }
    let sphere = spheres[shape];
    let from_centre = ray.origin - sphere.xyz;
    var distance = FAR;
    if parameters.ellipsoids == 0u {
        distance = meet_sphere(from_centre, ray.direction, sphere.w);
    } else if length(cross(from_centre, ray.direction)) < sphere.w {
        distance = meet_ellipsoid(from_centre, ray.direction, particles[shape].orientation, parameters.scale * appearances[shape].radii);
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
        return stick_normal(offset, sticks[shape - parameters.particle_count].reach);
    }
    if parameters.ellipsoids == 0u {
        return normalize(offset);
    }
    return ellipsoid_normal(offset, particles[shape].orientation, appearances[shape].radii);
}

// The light that reaches a particle, as moments over the directions it comes from, in pairs of f16:
// (x, y), (z, the lamp's share), (xx, yy), (zz, xy), (xz, yz).
#shared
struct Light {
    moments: array<u32, 5>,
}
