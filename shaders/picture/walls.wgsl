// The walls in a picture. They are chequered, so that one which moves is seen to.

#import picture/shapes

// The squares along the box's diagonal, and round a cylinder.
const SQUARES = 24.0;
// The width of a rim, over the radius.
const RIM = 0.04;
const TURN = 6.2831853;

// Whether a point is within `margin` of the box, as a fraction of its edges.
fn is_in_box(point: vec3f, margin: f32) -> bool {
    let edges = parameters.edges;
    let z = select(point.z / edges[2].z, 0.0, parameters.flat != 0u);
    let y = (point.y - z * edges[2].y) / edges[1].y;
    let x = (point.x - y * edges[1].x - z * edges[2].x) / edges[0].x;
    return largest(abs(vec3f(x, y, z) - 0.5)) <= 0.5 + margin;
}

// The normal towards the particles, and how far a point is on their side.
fn wall_gap(wall: Wall, point: vec3f) -> vec4f {
    let offset = point - wall.point;
    if wall.radius == 0.0 {
        return vec4f(wall.direction, dot(offset, wall.direction));
    }
    let outwards = sign(wall.radius) * (offset - dot(offset, wall.direction) * wall.direction);
    return vec4f(-normalize(outwards), wall.radius - sign(wall.radius) * length(outwards));
}

// A wall shows only the side that the particles touch, so that those in front of them hide nothing. Of a cylinder's other
// side, only the rims at the box's faces show.
fn meet_wall(wall: Wall, ray: Ray) -> f32 {
    let offset = ray.origin - wall.point;
    let climb = dot(ray.direction, wall.direction);
    if wall.radius == 0.0 {
        return select(FAR, -dot(offset, wall.direction) / climb, climb < -1e-6);
    }
    let across = ray.direction - climb * wall.direction;
    let rate = max(length(across), 1e-6);
    let from_axis = offset - dot(offset, wall.direction) * wall.direction;
    let along = -dot(from_axis, across / rate);
    let closest = from_axis + along * across / rate;
    let half_chord_squared = wall.radius * wall.radius - dot(closest, closest);
    let half_chord = sqrt(max(half_chord_squared, 0.0));
    let near = ray.origin + (along - half_chord) / rate * ray.direction;
    let rim = RIM * wall.radius * wall.direction;
    let shows_near = wall.radius < 0.0 || (is_in_box(near, 1e-3) && !(is_in_box(near + rim, 1e-3) && is_in_box(near - rim, 1e-3)));
    return select(FAR, (along + select(half_chord, -half_chord, shows_near)) / rate, half_chord_squared > 0.0);
}

fn wall_color(wall: Wall, point: vec3f) -> vec3f {
    let first = normalize(cross(wall.direction, select(vec3f(0.0, 0.0, 1.0), vec3f(1.0, 0.0, 0.0), abs(wall.direction.z) > 0.7)));
    let offset = point - wall.point;
    let place = vec2f(dot(offset, first), dot(offset, cross(wall.direction, first)));
    let side = length(parameters.edges[0] + parameters.edges[1] + parameters.edges[2]) / SQUARES;
    // The shift keeps the edges of the squares off the plane of a flat system.
    var square = place / side + 0.25;
    if wall.radius != 0.0 {
        square = vec2f((atan2(place.y, place.x) - wall.turn) * SQUARES / TURN, dot(offset, wall.direction) / side + 0.25);
    }
    let tone = 1.0 - 0.5 * fract(0.5 * (floor(square.x) + floor(square.y)));
    let lit = select(0.45 + 0.55 * saturate(dot(wall_gap(wall, point).xyz, lamp())), 1.6, parameters.flat != 0u);
    let on_white = vec3f(0.72, 0.74, 0.8) * (0.6 + 0.4 * tone) * select(0.6 + 0.4 * lit, 0.4, parameters.flat != 0u);
    return select(vec3f(0.11, 0.135, 0.2) * tone * lit, on_white, parameters.light_background != 0u);
}

// The colour of the nearest wall along a ray, and its distance. In two dimensions a wall is a band of this `width`.
fn nearest_wall(ray: Ray, width: f32) -> vec4f {
    var nearest = vec4f(0.0, 0.0, 0.0, FAR);
    for (var number = 0u; number < parameters.wall_count; number++) {
        let wall = parameters.walls[number];
        var distance = meet_wall(wall, ray);
        var point = ray.origin + distance * ray.direction;
        var margin = 1e-3;
        if parameters.flat != 0u {
            point = vec3f(ray.origin.xy, wall.point.z);
            margin = width / min(parameters.edges[0].x, parameters.edges[1].y);
            distance = select(FAR, 2.0 * parameters.depth_range.y, abs(wall_gap(wall, point).w + 0.5 * width) < 0.5 * width);
        }
        if distance > 0.0 && distance < nearest.w && is_in_box(point, margin) && dot(point, parameters.slice.xyz) <= parameters.slice.w {
            nearest = vec4f(wall_color(wall, point), distance);
        }
    }
    return nearest;
}
