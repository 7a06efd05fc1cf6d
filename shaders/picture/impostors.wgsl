// Draws each shape as a square that faces the camera, whose pixels cast a ray at the shape and write its depth.
// Everything is in the simulation's space, relative to the box's origin.

#import picture/geometry

struct View {
    to_clip: mat4x4f,
    // The camera's position and 1, or under no perspective the direction towards it and 0.
    eye: vec4f,
    to_lamp: vec4f,
}

@group(0) @binding(0) var<uniform> view: View;

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) from_centre: vec3f,
    @location(1) @interpolate(flat) centre: vec3f,
    @location(2) @interpolate(flat) color: vec3f,
    @location(3) @interpolate(flat) radii: vec3f,
    @location(4) @interpolate(flat) is_stick: u32,
    @location(5) @interpolate(flat) pose: vec4f,
}

@vertex
fn corner(
    @builtin(vertex_index) number: u32,
    @location(0) centre: vec3f,
    @location(1) color: vec4f,
    @location(2) radii: vec3f,
    @location(3) is_stick: u32,
    @location(4) pose: vec4f,
) -> Corner {
    let to_middle = select(vec3f(), 0.5 * pose.xyz, is_stick != 0u);
    let reach = select(0.0, largest(radii) + length(to_middle), largest(radii) > 0.0);
    let to_eye = view.eye.xyz - view.eye.w * (centre + to_middle);
    // The cone from the eye that touches the bounding sphere is wider than it at its centre. From inside, none is drawn.
    let cosine_squared = 1.0 - view.eye.w * reach * reach / dot(to_eye, to_eye);
    let half_side = select(0.0, reach * inverseSqrt(max(cosine_squared, 1e-3)), cosine_squared > 1e-3);
    let facing = normalize(to_eye);
    let right = normalize(cross(facing, select(vec3f(0.0, 0.0, 1.0), vec3f(1.0, 0.0, 0.0), abs(facing.z) > 0.7)));
    let sides = 2.0 * vec2f(f32(number & 1u), f32(number >> 1u)) - 1.0;
    let from_centre = to_middle + half_side * (sides.x * right + sides.y * cross(facing, right));
    let clip = view.to_clip * vec4f(centre + from_centre, 1.0);
    return Corner(clip, from_centre, centre, pow(color.rgb, vec3f(2.2)), radii, is_stick, pose);
}

struct Pixel {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn pixel(square: Corner) -> Pixel {
    let direction = normalize(view.eye.w * (square.centre + square.from_centre) - view.eye.xyz);
    let is_stick = square.is_stick != 0u;
    let start = square.from_centre - 4.0 * (largest(square.radii) + select(0.0, length(square.pose.xyz), is_stick)) * direction;
    var distance = FAR;
    var normal = vec3f();
    if is_stick {
        distance = meet_stick(start, direction, square.pose.xyz, square.radii.x);
        normal = stick_normal(start + distance * direction, square.pose.xyz);
    } else {
        distance = meet_ellipsoid(start, direction, square.pose, square.radii);
        normal = ellipsoid_normal(start + distance * direction, square.pose, square.radii);
    }
    if distance >= FAR {
        discard;
    }
    let clip = view.to_clip * vec4f(square.centre + start + distance * direction, 1.0);
    let diffuse = 0.08 + 0.27 * saturate(-dot(normal, direction)) + 0.65 * saturate(dot(normal, view.to_lamp.xyz));
    let glint = 0.4 * pow(saturate(dot(normal, normalize(view.to_lamp.xyz - direction))) + 1e-6, 80.0);
    return Pixel(vec4f(square.color * diffuse + glint, 1.0), clip.z / clip.w);
}
