// Under a three-body potential each atom's energy is a function of its *bonds*: the separations to the atoms within
// reach. `centres.wgsl` records the gradients of that energy. An atom's force is then its own gradients, less those that
// its partners have for it.

#import engine/store
#import engine/forces/sums

struct BondRecord {
    x: real,
    y: real,
    z: real,
    word: u32,
}
// Each force has `MOST_BONDS + FIRST_BOND` columns.
var<storage, read_write> bond_records: array<BondRecord>;

// The sum of the centre's gradients, with the number of its bonds.
const OWN_FORCE = 0u;
const OWN_NORMAL_VIRIAL = 1u;
const OWN_SHEAR_VIRIAL = 2u;
const OWN_ENERGY = 3u;
// From here on a gradient each, with the partner's slot.
const FIRST_BOND = 4u;
// Marks a partner that an earlier bond has too, in another image.
const REPEATED = 0x80000000u;

fn record_index(region: u32, column: u32, slot: u32) -> u32 {
    return (region * (MOST_BONDS + FIRST_BOND) + column) * settings.capacity + slot;
}

fn recorded(record: BondRecord) -> real3 {
    return real3(record.x, record.y, record.z);
}

// Adds the force and the virial of the potential with this `region` of the records, and gives the energy.
fn take_bonds(region: u32, slot: u32) -> real {
    let own = bond_records[record_index(region, OWN_FORCE, slot)];
    sums.force += recorded(own);
    for (var bond = 0u; bond < own.word; bond++) {
        let partner = bond_records[record_index(region, FIRST_BOND + bond, slot)].word;
        if partner >= REPEATED {
            continue;
        }
        let count = bond_records[record_index(region, OWN_FORCE, partner)].word;
        for (var theirs = 0u; theirs < count; theirs++) {
            let record = bond_records[record_index(region, FIRST_BOND + theirs, partner)];
            sums.force -= select(real3(), recorded(record), (record.word & ~REPEATED) == slot);
        }
    }
#if WANTS_VIRIAL
    sums.virial_normal += recorded(bond_records[record_index(region, OWN_NORMAL_VIRIAL, slot)]);
    sums.virial_shear += recorded(bond_records[record_index(region, OWN_SHEAR_VIRIAL, slot)]);
#end
#if OBSERVES
    return bond_records[record_index(region, OWN_ENERGY, slot)].x;
#else
    return 0.0;
#end
}
