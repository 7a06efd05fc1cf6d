// Keys alone.

const HAS_VALUES = false;

fn load_value(index: u32) -> SortValue {
    return 0u;
}

fn store_value(index: u32, value: SortValue) {}
