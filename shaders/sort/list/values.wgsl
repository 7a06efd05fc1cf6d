// Values in a buffer of their own.

const HAS_VALUES = true;

var<storage, read> source_values: array<SortValue>;
var<storage, read_write> target_values: array<SortValue>;

fn load_value(index: u32) -> SortValue {
#if IN_PLACE
    return target_values[index];
#else
    return source_values[index];
#end
}

fn store_value(index: u32, value: SortValue) {
    target_values[index] = value;
}
