// The caller's elements are values from which the keys follow. See keys.wgsl for what each function is for.

#import sort/common

struct SortRecord {
    value: SortValue,
    origin: u32,
}

fn load_key(index: u32) -> SortKey {
    return key_of_value(load_value(index));
}

fn store_key(index: u32, key: SortKey) {}

fn load_token(index: u32) -> u32 {
    return index;
}

const TOKENS_POINT_INTO_LIST = true;

fn redeem_token(token: u32) -> SortValue {
    // The tokens past the end of a tile are arbitrary.
    return load_value(within_list(token));
}

fn load_record(index: u32) -> SortRecord {
    return SortRecord(load_value(index), index);
}

fn record_key(record: SortRecord) -> SortKey {
    return key_of_value(record.value);
}

fn record_value(record: SortRecord) -> SortValue {
    return record.value;
}

fn record_origin(record: SortRecord) -> u32 {
    return record.origin;
}
