// What goes to other ranks and comes from them. A particle has so many words and so many rows: see `Record` in `cargo.rs`.

#import engine/domain/common

var<storage, read_write> sent_words: array<u32>;
var<storage, read_write> sent_rows: array<real4>;
var<storage> received_words: array<u32>;
var<storage> received_rows: array<real4>;

// The slot of each particle that a peer has as a ghost, and the slot and the label of each ghost here.
var<storage, read_write> sent_slots: array<u32>;
var<storage, read_write> received_slots: array<vec2u>;

const HALF_MOVE_RANGE = 1u << 20u;

var<private> next_word: u32;
var<private> next_row: u32;

fn open_record(number: u32) {
    next_word = number * RECORD_WORDS;
    next_row = number * RECORD_ROWS;
}

fn put_word(word: u32) {
    sent_words[next_word] = word;
    next_word++;
}

fn put_pair(words: vec2u) {
    put_word(words.x);
    put_word(words.y);
}

fn put_words(words: vec3u) {
    put_pair(words.xy);
    put_word(words.z);
}

fn put_row(row: real4) {
    sent_rows[next_row] = row;
    next_row++;
}

fn take_word() -> u32 {
    next_word++;
    return received_words[next_word - 1u];
}

fn take_pair() -> vec2u {
    let first = take_word();
    return vec2u(first, take_word());
}

fn take_words() -> vec3u {
    let pair = take_pair();
    return vec3u(pair, take_word());
}

fn take_row() -> real4 {
    next_row++;
    return received_rows[next_row - 1u];
}
