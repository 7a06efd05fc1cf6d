// Walks rays through the grid: from the camera to find what is visible, then from each visible particle to find its
// light. A ray stops at the first thing it meets, so what is hidden costs nothing here.

#import picture/parts
#import picture/shapes

struct Hit {
    shape: u32,
    distance: f32,
}

var<storage> cells: array<vec2u>;
var<storage> entries: array<u32>;
var<storage, read_write> hits: array<u32>;
var<storage, read_write> visible_count: atomic<u32>;
// One bit for each particle that is in `visible`.
var<storage, read_write> seen: array<atomic<u32>>;
var<storage, read_write> visible: array<u32>;
var<storage, read_write> lights: array<Light>;

fn walk(ray: Ray, limit: f32, ignored: u32) -> Hit {
    let direction = select(ray.direction, vec3f(1e-9), abs(ray.direction) < vec3f(1e-9));
    let start = (ray.origin - parameters.grid_origin) / parameters.cell_width;
    let pace = parameters.cell_width / direction;
    let to_low = -start * pace;
    let to_high = (vec3f(parameters.grid_size) - start) * pace;
    let enter = max(largest(min(to_low, to_high)), 0.0);
    var hit = Hit(NOTHING, min(smallest(max(to_low, to_high)), limit));
    if enter >= hit.distance {
        return hit;
    }
    var cell = clamp(vec3i(floor(start + enter / pace)), vec3i(), vec3i(parameters.grid_size) - 1);
    let stride = vec3i(sign(direction));
    let far_side = select(vec3f(0.0), vec3f(1.0), direction > vec3f()) - start;
    // The count ends the walk even if a ray is not finite and the compiler has assumed that it is.
    for (var left = dot(parameters.grid_size, vec3u(1u)); left > 0u && all(vec3u(cell) < parameters.grid_size); left--) {
        let range = cells[cell_index(cell)];
        for (var slot = range.x; slot < min(range.y, parameters.entry_capacity); slot++) {
            let shape = entries[slot];
            let distance = meet(shape, ray, ignored);
            // Ties go to the lower number, so that the order within a cell does not show.
            if distance < hit.distance || (distance == hit.distance && shape < hit.shape) {
                hit = Hit(shape, distance);
            }
        }
        let exits = (vec3f(cell) + far_side) * pace;
        let exit = smallest(exits);
        if !(exit < hit.distance) {
            break;
        }
        cell += select(vec3i(), stride, exits == vec3f(exit));
    }
    return hit;
}

@compute @workgroup_size(GROUP)
fn cast_rays(thread: Thread) {
    let at = pixel_of(thread);
    if any(at >= parameters.size) {
        return;
    }
    hits[at.y * parameters.size.x + at.x] = walk(camera_ray(vec2f(at) + 0.5), FAR, NOTHING).shape;
}

@compute @workgroup_size(GROUP)
fn list_visible(thread: Thread) {
    let at = pixel_of(thread);
    if any(at >= parameters.size) {
        return;
    }
    let pixel = at.y * parameters.size.x + at.x;
    let shape = hits[pixel];
    if shape == NOTHING || (at.x > 0u && hits[pixel - 1u] == shape) || (at.y > 0u && hits[pixel - parameters.size.x] == shape) {
        return;
    }
    let owner = owner_of(shape);
    let bit = 1u << (owner % 32u);
    if (atomicOr(&seen[owner / 32u], bit) & bit) == 0u {
        visible[atomicAdd(&visible_count, 1u)] = owner;
    }
}

// One of `count` directions that are spread evenly over the sphere.
fn spiral(index: u32, count: u32) -> vec3f {
    let height = 1.0 - (2.0 * f32(index) + 1.0) / f32(count);
    let turn = 6.2831853 * fract(0.381966 * f32(index));
    return vec3f(sqrt(1.0 - height * height) * vec2f(cos(turn), sin(turn)), height);
}

// Ambient occlusion, once for each particle instead of each pixel, which leaves no noise on a surface.
@compute @workgroup_size(GROUP)
fn illuminate(thread: Thread) {
    let slot = thread_index(thread);
    let count = atomicLoad(&visible_count);
    if slot >= count {
        return;
    }
    let index = visible[slot];
    let rays = 1u << firstLeadingBit(clamp(parameters.ray_budget / count, 16u, MOST_RAYS));
    let to_lamp = lamp();
    var first = vec3f();
    var squares = vec3f();
    var products = vec3f();
    var lamp_seen = vec2f();
    for (var ray = 0u; ray < rays; ray++) {
        let direction = spiral(ray, rays);
        var open = 1.0;
        if parameters.occlusion > 0.0 {
            let hit = walk(Ray(spheres[index].xyz, direction), parameters.occlusion_reach, index);
            let fraction = hit.distance / parameters.occlusion_reach;
            open -= select(parameters.occlusion * (1.0 - fraction * fraction), 0.0, hit.shape == NOTHING);
        }
        let facing = dot(direction, to_lamp);
        let light = open * (1.0 + 0.55 * facing) / f32(rays);
        first += light * direction;
        squares += light * direction * direction;
        products += light * direction.xxy * direction.yzz;
        lamp_seen += vec2f(open, 1.0) * pow(max(facing, 1e-3), 5.0);
    }
    lights[index] = Light(array(
        pack2x16float(first.xy),
        pack2x16float(vec2f(first.z, lamp_seen.x / lamp_seen.y)),
        pack2x16float(squares.xy),
        pack2x16float(vec2f(squares.z, products.x)),
        pack2x16float(products.yz),
    ));
}
