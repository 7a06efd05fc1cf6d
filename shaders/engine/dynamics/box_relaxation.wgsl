// Lets FIRE relax the box. Its lengths and its tilts count as two more particles, whose moves are the strains times a
// length that makes the box about as stiff as one particle.

#import engine/dynamics/fire
#import engine/dynamics/pressure_target
#define RELAXES_BOX

// The last moves.
#shared
struct BoxMoves {
    normal: real3,
    shear: real3,
}

fn length_of_box_moves() -> real {
    let count = settings.methods.particles;
    return sqrt(count) * real_exp(real_log(box_volume() / count) / select(real(3.0), real(2.0), FLAT));
}

fn box_force() -> Strain {
    let stress = allowed(excess_pressure(Strain()));
    let area = box_volume() / length_of_box_moves();
    return Strain(stress.normal * area, stress.shear * area);
}

fn box_push() -> Strain {
    let force = box_force();
    let cap = settings.methods.fire.longest_move;
    return Strain(capped(force.normal * move_per_force(), cap), capped(force.shear * move_per_force(), cap));
}

// What the box adds to push·move, move² and push².
fn box_sums() -> real3 {
    let push = box_push();
    let last = clock.states.box_moves;
    return real3(dot(push.normal, last.normal), dot(last.normal, last.normal), dot(push.normal, push.normal))
        + real3(dot(push.shear, last.shear), dot(last.shear, last.shear), dot(push.shear, push.shear));
}

// The stress counts as a force on each particle's share of the box.
fn box_has_converged() -> bool {
    let force = box_force();
    let largest = max(dot(force.normal, force.normal), dot(force.shear, force.shear));
    return sqrt(largest / settings.methods.particles) < settings.methods.fire.tolerance;
}

fn shift_box(moves: BoxMoves) {
    let length = length_of_box_moves();
    strain_box(Strain(moves.normal / length, moves.shear / length));
}

fn move_box(blend: real3) {
    let push = box_push();
    let last = clock.states.box_moves;
    let cap = settings.methods.fire.longest_move;
    next.states.box_moves = BoxMoves(capped(blend.x * last.normal + blend.y * push.normal, cap), capped(blend.x * last.shear + blend.y * push.shear, cap));
    shift_box(next.states.box_moves);
}

fn take_half_back() {
    let last = clock.states.box_moves;
    next.states.box_moves = BoxMoves(0.5 * last.normal, 0.5 * last.shear);
    shift_box(BoxMoves(-0.5 * last.normal, -0.5 * last.shear));
}
