// The shear springs, by the grain that owns each.

#import engine/common

#shared
struct ShearRecord {
    // The owner's move against its partner.
    stretch: real3,
    // A tag, or `FIRST_WALL` plus a wall's number. NONE ends a list that is not full.
    partner: u32,
}
// Two halves, of which the step's parity picks the one to read. Each has `MOST_CONTACTS` records for each tag, so that
// sorting leaves them alone, and a last one whose stretch is the walls' time as a two-float number.
var<storage, read_write> shear_records: array<ShearRecord>;

fn record_at_step(step: u32, tag: u32) -> u32 {
    return (step & 1u) * (settings.tags * MOST_CONTACTS + 1u) + tag * MOST_CONTACTS;
}
