// Where a ray meets a sphere, an ellipsoid or a stick. Directions have unit length, and a miss is at FAR.

const FAR = 1e30;

fn rotate(rotation: vec4f, vector: vec3f) -> vec3f {
    return vector + 2.0 * cross(rotation.xyz, cross(rotation.xyz, vector) + rotation.w * vector);
}

fn unrotate(rotation: vec4f, vector: vec3f) -> vec3f {
    return rotate(vec4f(-rotation.xyz, rotation.w), vector);
}

fn largest(vector: vec3f) -> f32 {
    return max(vector.x, max(vector.y, vector.z));
}

fn smallest(vector: vec3f) -> f32 {
    return min(vector.x, min(vector.y, vector.z));
}

// Working from the closest approach keeps small, distant spheres round in f32.
fn meet_sphere(from_centre: vec3f, direction: vec3f, radius: f32) -> f32 {
    let along = -dot(from_centre, direction);
    let closest = from_centre + along * direction;
    let half_chord_squared = radius * radius - dot(closest, closest);
    let distance = along - sqrt(max(half_chord_squared, 0.0));
    return select(FAR, distance, half_chord_squared > 0.0 && distance > 0.0);
}

fn meet_ellipsoid(from_centre: vec3f, direction: vec3f, rotation: vec4f, radii: vec3f) -> f32 {
    let squeezed = unrotate(rotation, direction) / radii;
    let rate = length(squeezed);
    let distance = meet_sphere(unrotate(rotation, from_centre) / radii, squeezed / rate, 1.0);
    return select(FAR, distance / rate, distance < FAR);
}

fn ellipsoid_normal(from_centre: vec3f, rotation: vec4f, radii: vec3f) -> vec3f {
    return normalize(rotate(rotation, unrotate(rotation, from_centre) / (radii * radii)));
}

// A cylinder with a round end. Its other end lies inside its owner.
fn meet_stick(from_start: vec3f, direction: vec3f, reach: vec3f, radius: f32) -> f32 {
    let extent = length(reach);
    let axis = reach / extent;
    let across = direction - dot(direction, axis) * axis;
    let rate = max(length(across), 1e-6);
    let side = meet_sphere(from_start - dot(from_start, axis) * axis, across / rate, radius);
    if side < FAR {
        let height = dot(from_start + side / rate * direction, axis);
        if height >= 0.0 && height <= extent {
            return side / rate;
        }
    }
    return meet_sphere(from_start - reach, direction, radius);
}

fn stick_normal(from_start: vec3f, reach: vec3f) -> vec3f {
    return normalize(from_start - saturate(dot(from_start, reach) / dot(reach, reach)) * reach);
}
