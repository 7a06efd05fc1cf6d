// What a barostat and a minimiser that relaxes the box share.

#import engine/dynamics/box_change

#shared
struct PressureTarget {
    // In energy per volume, at the start of the stage, and its rise over the stage.
    pressure: real3,
    // The tail's virial along one axis, times the volume.
    tail_virial: real,
    pressure_rise: real3,
    // The volume of the user's box over that of the reduced one.
    volume_share: real,
    // The columns of the matrix that takes the mean over axes which are tied, and drops those that have no target.
    ties_x: real3,
    ties_y: real3,
    ties_z: real3,
    // 1 for each tilt that gives way.
    tilts: real3,
}

// Along x, y and z, and for xy, xz and yz.
struct Strain {
    normal: real3,
    shear: real3,
}

fn box_volume() -> real {
    return clock.lengths.x * clock.lengths.y * clock.lengths.z * settings.methods.pressure_target.volume_share;
}

// How far the pressure tensor is over its target, where `motion` is the part of it that is no force's.
fn excess_pressure(motion: Strain) -> Strain {
    let volume = box_volume();
    let wanted = settings.methods.pressure_target.pressure + settings.methods.pressure_target.pressure_rise * progress();
    let normal = motion.normal + totals.virial + settings.methods.pressure_target.tail_virial / volume;
    return Strain(normal / volume - wanted, (motion.shear + totals.shear_virial) / volume);
}

// The part of a strain that the target allows.
fn allowed(strain: Strain) -> Strain {
    let own = settings.methods.pressure_target;
    return Strain(real3x3(own.ties_x, own.ties_y, own.ties_z) * strain.normal, own.tilts * strain.shear);
}

// Gives eˣ − 1 of each normal strain.
fn strain_box(strain: Strain) -> real3 {
    let growth = real3(growth_of(strain.normal.x), growth_of(strain.normal.y), growth_of(strain.normal.z));
    var tilt_change = clock.tilt * growth.xxy;
#if FLEXIBLE
    tilt_change += strain.shear * clock.lengths.yzz + real3(0.0, strain.shear.x * clock.tilt.z, 0.0);
#end
    reshape(clock.lengths * growth, tilt_change);
    return growth;
}
