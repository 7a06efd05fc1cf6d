// Virtual sites and their parents: see `src/system/virtual_site.rs`.

#import engine/positions

#shared
struct VirtualSite {
    // The coordinates in the site's frame, or else the factor on the cross product.
    offset: real3,
    is_local: u32,
    tag: u32,
    // Of its parents.
    start: u32,
    end: u32,
}
var<storage> virtual_sites: array<VirtualSite>;

#shared
struct Parent {
    weights: real3,
    tag: u32,
}
var<storage> site_parents: array<Parent>;

// From the site's origin to the site, given its two vectors.
fn site_offset(site: VirtualSite, x: real3, y: real3) -> real3 {
    let normal = cross(x, y);
    if site.is_local == 0u {
        return site.offset.x * normal;
    }
    let along = normalize(x);
    let up = normal * inverseSqrt(max(dot(normal, normal), real(REAL_TINY)));
    return real3x3(along, cross(up, along), up) * site.offset;
}
