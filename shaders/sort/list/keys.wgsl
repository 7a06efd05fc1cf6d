// Keys in a buffer of their own. Any values are single words.

var<storage, read> source_keys: array<SortKey>;
var<storage, read_write> target_keys: array<SortKey>;

alias SortValue = u32;
// One vector, so that scattering it is one store.
alias SortRecord = vec4u;

fn load_key(index: u32) -> SortKey {
#if IN_PLACE
    return target_keys[index];
#else
    return source_keys[index];
#end
}

fn store_key(index: u32, key: SortKey) {
    target_keys[index] = key;
}

// A word that travels with a key through workgroup memory and is then exchanged for the value.
fn load_token(index: u32) -> u32 {
    return load_value(index);
}

const TOKENS_POINT_INTO_LIST = false;

fn redeem_token(token: u32) -> SortValue {
    return token;
}

fn load_record(index: u32) -> SortRecord {
    return vec4(widen_key(load_key(index)), load_value(index), index);
}

fn record_key(record: SortRecord) -> SortKey {
    return narrow_key(record.xy);
}

fn record_value(record: SortRecord) -> SortValue {
    return record.z;
}

fn record_origin(record: SortRecord) -> u32 {
    return record.w;
}
