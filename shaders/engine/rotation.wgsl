// Quaternions, as x, y, z, w. An orientation turns the body's axes into the lab's.

fn rotate(turn: real4, vector: real3) -> real3 {
    let twice = 2.0 * cross(turn.xyz, vector);
    return vector + turn.w * twice + cross(turn.xyz, twice);
}

fn rotate_back(turn: real4, vector: real3) -> real3 {
    return rotate(real4(-turn.xyz, turn.w), vector);
}

fn turned(turn: real4, by: real4) -> real4 {
    return real4(turn.w * by.xyz + by.w * turn.xyz + cross(turn.xyz, by.xyz), turn.w * by.w - dot(turn.xyz, by.xyz));
}

fn turn_about(axis: real3, angle: real) -> real4 {
    let half = real_sin_cos(0.5 * angle);
    return real4(axis * half.x, half.y);
}

fn turn_by(start: real4, angles: real3) -> real4 {
    let angle = sqrt(dot(angles, angles));
    return select(start, turned(turn_about(angles / angle, angle), start), angle > 0.0);
}
