// The transforms along y or z, as AXIS says. A workgroup holds COLUMN_LINES columns that lie side by side.

#import engine/pme/fourier

const LENGTH = GRID[AXIS];
const COLUMNS = POINTS / 2u / LENGTH;
const COLUMN_STRIDE = select(HALF * GRID.y, HALF, AXIS == 1u);

var<workgroup> column_work: array<real2, LENGTH * COLUMN_LINES>;

fn load_column_work(line: u32, index: u32) -> real2 {
    return column_work[index * COLUMN_LINES + line];
}

fn store_column_work(line: u32, index: u32, value: real2) {
    column_work[index * COLUMN_LINES + line] = value;
}

// Lines past the last column read it again, and write nothing.
fn column_of(line: u32) -> u32 {
    return min(batch * COLUMN_LINES + line, COLUMNS - 1u);
}

fn is_column(line: u32) -> bool {
    return batch * COLUMN_LINES + line < COLUMNS;
}

fn column_index(line: u32, index: u32) -> u32 {
    let column = column_of(line);
    return (column / COLUMN_STRIDE * LENGTH + index) * COLUMN_STRIDE + column % COLUMN_STRIDE;
}

fn load_column(line: u32, index: u32) -> real2 {
    return mesh_spectrum[column_index(line, index)];
}

fn store_column(line: u32, index: u32, value: real2) {
    if is_column(line) {
        mesh_spectrum[column_index(line, index)] = value;
    }
}
