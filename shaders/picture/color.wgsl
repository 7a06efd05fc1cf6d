// A particle's colour, in sRGB.

#import picture/value

// `fraction` runs from 0 to 1 along the colour map.
fn mapped(fraction: f32) -> vec3f {
    let place = saturate(fraction) * 15.0;
    let below = min(u32(place), 14u);
    return mix(parameters.color_map[below].rgb, parameters.color_map[below + 1u].rgb, place - f32(below));
}

// The direction of the axis that sets an ellipsoid apart, or else of the heading.
fn axis_of(index: u32) -> vec3f {
    let radii = appearances[index].radii;
    let oddness = abs(radii - (radii.x + radii.y + radii.z) / 3.0);
    var axis = vec3f(1.0, 0.0, 0.0);
    if oddness.z > max(oddness.x, oddness.y) && parameters.flat == 0u {
        axis = vec3f(0.0, 0.0, 1.0);
    } else if oddness.y > oddness.x {
        axis = vec3f(0.0, 1.0, 0.0);
    }
    return rotate(particles[index].orientation, axis);
}

fn color_of(index: u32) -> vec3f {
    let own = unpack4x8unorm(appearances[index].color);
    if parameters.color_by == BY_SPECIES || own.a == 0.0 {
        return own.rgb;
    }
    switch parameters.color_by {
        case BY_STRUCTURE: {
            return parameters.color_map[u32(value_of(index))].rgb;
        }
        case BY_MOLECULE, BY_CLUSTER: {
            return select(mapped(value_of(index)), vec3f(0.7), value_of(index) < 0.0);
        }
        case BY_CELL: {
            return mapped(f32((particles[index].cell * 2654435769u) >> 8u) / 16777216.0);
        }
        case BY_ORIENTATION: {
            let axis = axis_of(index);
            if parameters.flat == 0u {
                return mat3x3f(parameters.color_map[0].rgb, parameters.color_map[1].rgb, parameters.color_map[2].rgb) * (axis * axis);
            }
            // An ellipse looks the same after half a turn.
            return mapped(fract(atan2(axis.y, axis.x) / 6.2831853 * f32(1u + parameters.ellipsoids)));
        }
        default: {
            return mapped((value_of(index) - parameters.value_range.x) / (parameters.value_range.y - parameters.value_range.x));
        }
    }
}
