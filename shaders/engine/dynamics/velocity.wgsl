// How a velocity is stored. In mixed precision the fourth word holds nine more bits of each component.

#import engine/store

#if MIXED
// A 512th of the last place of each component.
fn velocity_grain(high: vec3f) -> vec3f {
    return max(bitcast<vec3f>(bitcast<vec3u>(high) & vec3u(0x7f800000u)) * UNIT, vec3f(1e-37));
}

fn unpack_velocity(words: vec4f) -> Wide {
    let grains = (vec3u(bitcast<u32>(words.w)) >> vec3u(0u, 9u, 18u)) & vec3u(511u);
    return Wide(words.xyz, (vec3f(grains) - 256.0) * velocity_grain(words.xyz));
}

fn pack_velocity(wide: Wide) -> vec4f {
    let grains = vec3u(clamp(round(wide.low / velocity_grain(wide.high)) + 256.0, vec3f(0.0), vec3f(511.0)));
    // The high bit makes the word a normal number, which no copy may flush or quieten.
    return vec4f(wide.high, bitcast<f32>(0x40000000u | grains.x | (grains.y << 9u) | (grains.z << 18u)));
}
#else
fn unpack_velocity(words: real4) -> Wide {
    return Wide(words.xyz, real3());
}

fn pack_velocity(wide: Wide) -> real4 {
    return real4(wide.high, 0.0);
}
#end
