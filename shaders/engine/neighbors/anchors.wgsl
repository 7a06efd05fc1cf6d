// Where a rebuild puts a particle's anchor.
//
// The lists are of the anchors, and hold while every particle is within the leeway of its own. An anchor may therefore
// *lead*: lie where the particle will be halfway through the lists' life, which then lasts about half as long again.
// That harms particles that vibrate or diffuse, so the clock keeps the latest lifetime with and without a lead. The
// longer one decides, but for one rebuild in 32, which tries the other.

#import engine/positions

// The later of the two clocks, as this rebuild leaves its record of lifetimes.
fn clock_at_rebuild() -> Clock {
    var now = clock;
    if next_clock.tick > now.tick {
        now = next_clock;
    }
    if now.age != 0u {
        now.lifetimes = select(now.lifetimes, vec2u(now.age), vec2u(0u, 1u) == vec2u(now.leads));
        now.rebuilds += 1u;
        let is_better = now.lifetimes.y >= now.lifetimes.x || now.lifetimes.y == 0u;
        now.leads = u32(is_better != (now.rebuilds % 32u == 0u));
    }
    return now;
}

#if LEADS
// Bonded particles turn back sooner, unless it is whole molecules that move.
const VIBRATES = LINKED && !GROUPS;
// The most of the leeway that a lead takes.
const LONGEST_LEAD = select(0.87, 0.7, VIBRATES);
// A collision is soon over, so a force counts for only this share of the lists' life.
const FORCE_SHARE = select(0.27, 0.1, VIBRATES);

// The anchor of a particle at `high`, whose last one was `old`. `change` is that of its velocity in the last step, and
// `share` scales the lead.
fn new_anchor(high: vec3u, old: vec3u, velocity: real3, change: real3, share: real) -> vec3u {
    let now = clock_at_rebuild();
    // Lists that are built again with no step between, because they were full or a run is resumed, must be the same.
    if now.age == 0u {
        let moved = along_edges(real3(bitcast<vec3i>(high - old)) * UNIT, now.lengths, now.tilt);
        return select(high, old, dot(moved, moved) < settings.leeway * settings.leeway);
    }
    let steps = real(now.leads * now.lifetimes.x);
    let lead = (velocity + FORCE_SHARE * steps * change) * (steps * settings.lead);
    let cap = LONGEST_LEAD * settings.leeway;
    let capped = lead * (share * cap / max(sqrt(dot(lead, lead)), cap));
    return high + bitcast<vec3u>(vec3i(fractions_of(capped, now.lengths, now.tilt) / UNIT));
}
#end
