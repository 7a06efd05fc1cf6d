// Shades each pixel. One on an edge takes several samples, which meet only the shapes seen at it and beside it.

#import picture/parts
#import picture/walls

var<storage> hits: array<u32>;
var<storage> lights: array<Light>;
var<storage> colors: array<u32>;
// sRGB, row by row.
var<storage, read_write> pixels: array<u32>;

fn backdrop(pixel: vec2f) -> vec3f {
    let offset = pixel / vec2f(parameters.size) - vec2f(0.5, 0.42);
    let edge = smoothstep(0.0, 0.55, dot(offset, offset));
    return select(mix(vec3f(0.011, 0.015, 0.028), vec3f(0.002, 0.003, 0.006), edge), vec3f(1.0), parameters.light_background != 0u);
}

fn fog(color: vec3f, background: vec3f, distance: f32) -> vec3f {
    let depth = saturate((distance - parameters.depth_range.x) / (parameters.depth_range.y - parameters.depth_range.x));
    return mix(color, background, select(0.7 * depth * depth, 0.0, parameters.flat != 0u));
}

fn surface(shape: u32, ray: Ray, distance: f32) -> vec3f {
    let owner = owner_of(shape);
    let normal = normal_at(shape, ray.origin + distance * ray.direction);
    var albedo = pow(unpack4x8unorm(colors[owner]).rgb, vec3f(2.2));
    if parameters.marks_spin != 0u {
        // Every other octant of a grain is darker.
        let turned = unrotate(particles[owner].orientation, normal);
        albedo *= select(1.0, 0.5, turned.x * turned.y * turned.z > 0.0);
    }
    let moments = lights[owner].moments;
    let z_and_lamp = unpack2x16float(moments[1]);
    let zz_and_xy = unpack2x16float(moments[3]);
    let first = vec3f(unpack2x16float(moments[0]), z_and_lamp.x);
    let squares = vec3f(unpack2x16float(moments[2]), zz_and_xy.x);
    let products = vec3f(zz_and_xy.y, unpack2x16float(moments[4]));
    // The clamped cosine to second order is 3/32 + x/2 + 15x²/32, and its mean over the sphere is 1/4.
    let second = dot(squares, normal * normal) + 2.0 * dot(products, normal.xxy * normal.yzz);
    let received = max(0.375 * dot(squares, vec3f(1.0)) + 2.0 * dot(first, normal) + 1.875 * second, 0.0);
    // A steeper response than the physical one deepens the crevices.
    let ambient = received * min(0.35 + 0.75 * received, 1.0);

    let to_lamp = lamp();
    let lit = z_and_lamp.y * smoothstep(0.0, 0.3, ambient + 0.1);
    let diffuse = vec3f(0.92, 0.97, 1.08) * (0.025 + 0.8 * ambient) + vec3f(0.72, 0.66, 0.56) * lit * saturate(dot(normal, to_lamp));
    let glint = saturate(dot(normal, normalize(to_lamp - ray.direction)));
    let grazing = 1.0 - saturate(-dot(normal, ray.direction));
    let gloss = (lit + 0.15 * ambient) * (0.55 * pow(glint + 1e-6, 80.0) + 0.06 * pow(glint + 1e-6, 12.0));
    let color = albedo * diffuse * (1.0 - 0.55 * grazing * grazing) + gloss;
    // Highlights roll off instead of clipping.
    return select(color, 1.0 - 0.3 * exp((0.7 - color) / 0.3), color > vec3f(0.7));
}

fn pixel_width(distance: f32) -> f32 {
    return 2.0 * length(parameters.up) / f32(parameters.size.y) * select(1.0, distance, parameters.perspective != 0u);
}

// How much of the pixel the nearest of the box's edges covers, and how far away it is.
fn outline(ray: Ray) -> vec2f {
    var line = vec2f(0.0, FAR);
    let widest = (parameters.line_width + 1.0) * pixel_width(parameters.depth_range.y);
    for (var axis = 0u; axis < 3u - parameters.flat; axis++) {
        let edge = parameters.edges[axis].xyz;
        let normal = cross(ray.direction, edge);
        let area = max(length(normal), 1e-20);
        let sides = mat2x3f(parameters.edges[(axis + 1u) % 3u].xyz, parameters.edges[(axis + 2u) % 3u].xyz);
        for (var corner = 0u; corner < 4u; corner++) {
            var start = sides * vec2f(f32(corner & 1u), f32(corner >> 1u)) - ray.origin;
            if parameters.flat != 0u {
                start.z = parameters.forward.z * parameters.depth_range.y;
            }
            if abs(dot(start, normal)) < widest * area {
                let nearest = start + saturate(dot(cross(start, ray.direction), normal) / (area * area)) * edge;
                let distance = dot(nearest, ray.direction);
                let gap = length(nearest - distance * ray.direction) / pixel_width(distance);
                let cover = saturate(0.5 * parameters.line_width + 0.5 - gap);
                if distance > 0.0 && cover > line.x {
                    line = vec2f(cover, distance);
                }
            }
        }
    }
    return line;
}

fn hit_at(pixel: vec2i) -> u32 {
    let inside = vec2u(clamp(pixel, vec2i(), vec2i(parameters.size) - 1));
    return hits[inside.y * parameters.size.x + inside.x];
}

fn nearest_shape(ray: Ray, candidates: ptr<function, array<u32, 5>>, count: u32, distance: ptr<function, f32>) -> u32 {
    var shape = NOTHING;
    for (var candidate = 0u; candidate < count; candidate++) {
        let met = meet((*candidates)[candidate], ray, NOTHING);
        if met < *distance {
            *distance = met;
            shape = (*candidates)[candidate];
        }
    }
    return shape;
}

@compute @workgroup_size(GROUP)
fn shade(thread: Thread) {
    let at = pixel_of(thread);
    if any(at >= parameters.size) {
        return;
    }
    let pixel = vec2i(at);
    let own = hit_at(pixel);
    let beside = vec4u(hit_at(pixel - vec2i(1, 0)), hit_at(pixel + vec2i(1, 0)), hit_at(pixel - vec2i(0, 1)), hit_at(pixel + vec2i(0, 1)));
    var candidates = array(own, 0u, 0u, 0u, 0u);
    var count = u32(own != NOTHING);
    let on_edge = any(beside != vec4u(own));
    if on_edge {
        for (var side = 0u; side < 4u; side++) {
            let repeated = any((beside == vec4u(beside[side])) & (vec4u(0u, 1u, 2u, 3u) < vec4u(side)));
            if beside[side] != NOTHING && beside[side] != own && !repeated {
                candidates[count] = beside[side];
                count++;
            }
        }
    }
    let near_background = own == NOTHING || any(beside == vec4u(NOTHING));

    let centre = vec2f(pixel) + 0.5;
    let background = backdrop(centre);
    var line = vec2f(0.0, FAR);
    if parameters.line_width > 0.0 {
        line = outline(camera_ray(centre));
    }
    let ink = fog(select(vec3f(0.16, 0.2, 0.3), vec3f(0.05), parameters.light_background != 0u), background, line.y);
    let wall = nearest_wall(camera_ray(centre), 0.024 * length(parameters.up));
    let samples = select(1u, parameters.samples, on_edge);
    var sum = vec4f();
    for (var sample = 0u; sample < samples; sample++) {
        // A lattice that starts at the centre, with one sample in each row and each column.
        let ray = camera_ray(vec2f(pixel) + fract(0.5 + vec2f(1.0, 3.0) * f32(sample) / f32(samples)));
        var distance = FAR;
        let shape = nearest_shape(ray, &candidates, count, &distance);
        var color = background;
        if wall.w < distance {
            distance = wall.w;
            color = fog(wall.rgb, background, distance);
        } else if shape != NOTHING {
            color = fog(surface(shape, ray, distance), background, distance);
        }
        // A miss amid particles has slipped through to one that is not a candidate.
        let weight = select(1e-4, 1.0, shape != NOTHING || near_background);
        sum += weight * vec4f(mix(color, ink, select(0.0, line.x, line.y < 1.001 * distance)), 1.0);
    }
    // Dithering hides the steps in the dark backdrop.
    let dither = (fract(dot(vec2f(pixel), vec2f(0.7548777, 0.5698403))) - 0.5) / 255.0;
    pixels[at.y * parameters.size.x + at.x] = pack4x8unorm(vec4f(pow(sum.rgb / sum.w, vec3f(1.0 / 2.2)) + 0.98 * dither, 1.0));
}
