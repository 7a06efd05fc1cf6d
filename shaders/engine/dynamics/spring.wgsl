// A spring from one particle to a point, as when the mouse drags it.

#import engine/positions

#shared
struct Spring {
    // The point, as a position.
    end: vec3u,
    tag: u32,
    stiffness: real,
}

#provides with_extra_force
fn with_spring(me: Particle, force: real3) -> real3 {
    if tag_of(me.slot) == settings.methods.spring.tag {
        return force + settings.methods.spring.stiffness * nearest_separation(Particle(0u, settings.methods.spring.end, vec3u(), 0u, 0u), me);
    }
    return force;
}
