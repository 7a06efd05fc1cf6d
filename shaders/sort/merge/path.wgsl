// Merging two neighbouring runs in workgroup memory, each thread taking an equal share of the output.
// ITEMS is odd, which spreads the threads' shares over the memory banks.

#import sort/common

const TILE = THREADS * ITEMS;

// A thread reads one key ahead, and those with no share left read on to no effect.
var<workgroup> tile_keys: array<SortKey, TILE + ITEMS + 1u>;

struct MergeCursor {
    left: u32,
    left_end: u32,
    left_key: SortKey,
    right: u32,
    right_end: u32,
    right_key: SortKey,
}

struct MergePick {
    key: SortKey,
    origin: u32,
}

// Where the merge of `start..middle` and `middle..end` stands after `rank` outputs. Ties go to the left run.
fn seek_rank(start: u32, middle: u32, end: u32, rank: u32) -> MergeCursor {
    let mirror = start + middle + rank;
    var low = max(mirror, start + end) - end;
    var high = min(start + rank, middle);
    while low < high {
        let probe = (low + high) >> 1u;
        if precedes(tile_keys[mirror - 1u - probe], tile_keys[probe]) {
            high = probe;
        } else {
            low = probe + 1u;
        }
    }
    return MergeCursor(low, middle, tile_keys[low], mirror - low, end, tile_keys[mirror - low]);
}

fn pick_next(cursor: ptr<function, MergeCursor>) -> MergePick {
    let at = *cursor;
    let right_wins = (at.right < at.right_end) & ((at.left >= at.left_end) | precedes(at.right_key, at.left_key));
    let origin = select(at.left, at.right, right_wins);
    let following = tile_keys[origin + 1u];
    cursor.left = select(origin + 1u, at.left, right_wins);
    cursor.left_key = select(following, at.left_key, right_wins);
    cursor.right = select(at.right, origin + 1u, right_wins);
    cursor.right_key = select(at.right_key, following, right_wins);
    return MergePick(select(at.left_key, at.right_key, right_wins), origin);
}
