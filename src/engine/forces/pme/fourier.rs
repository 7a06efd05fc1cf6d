//! Writes fast Fourier transforms in WGSL, for lines that lie in workgroup memory.
//!
//! A transform is two or three rounds of large butterflies, each of which one thread does in registers and in place.
//! That leaves the waves in digit-reversed order, which a convolution need not undo: the inverse runs the same rounds
//! backwards.

use std::f64::consts::TAU;

const LARGEST_RADIX: u32 = 16;
const PRIMES: [u32; 4] = [2, 3, 5, 7];

/// Whether a grid can have so many points along an edge.
pub(super) fn suits(length: u32) -> bool {
    length.is_multiple_of(2) && is_smooth(length)
}

fn is_smooth(number: u32) -> bool {
    number == 1
        || PRIMES.into_iter().find(|&prime| number.is_multiple_of(prime)).is_some_and(|prime| is_smooth(number / prime))
}

/// The size of the butterflies in each round: as few rounds as can be, and then the smallest butterflies.
fn radices(length: u32) -> Vec<u32> {
    fn within(length: u32, largest: u32) -> Option<Vec<u32>> {
        if length == 1 {
            return Some(Vec::new());
        }
        (2..=largest)
            .filter(|&radix| length.is_multiple_of(radix))
            .filter_map(|radix| Some([vec![radix], within(length / radix, radix)?].concat()))
            .min_by_key(Vec::len)
    }
    within(length, LARGEST_RADIX).expect("the length has only small factors")
}

/// The wave that a transform leaves at `place`.
pub(super) fn wave_at(length: u32, place: u32) -> u32 {
    rounds(length).iter().map(|round| place / round.stride % round.radix * round.blocks).sum()
}

/// WGSL for `fn name(wave: u32) -> u32`, the inverse of [`wave_at`].
pub(super) fn place_function(name: &str, length: u32) -> String {
    let digit = |&Round { radix, stride, blocks }: &Round| format!("wave / {blocks}u % {radix}u * {stride}u");
    format!("fn {name}(wave: u32) -> u32 {{\n    return {};\n}}\n", joined(rounds(length).iter().map(digit), " + "))
}

/// The most butterflies that a line has in a round.
pub(super) fn butterflies(length: u32) -> u32 {
    rounds(length).iter().map(|round| length / round.radix).max().unwrap_or(1)
}

/// In each of `blocks`, `stride` butterflies join `radix` numbers that lie `stride` apart.
#[derive(Clone, Copy)]
struct Round {
    radix: u32,
    stride: u32,
    blocks: u32,
}

fn rounds(length: u32) -> Vec<Round> {
    let next = |blocks: &mut u32, radix: u32| {
        *blocks *= radix;
        Some(Round { radix, stride: length / *blocks, blocks: *blocks / radix })
    };
    radices(length).into_iter().scan(1, next).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Inverse,
    /// Forward, then `influenced(line, index, value)`, then inverse.
    Convolve,
}

/// Lines that a workgroup transforms together.
#[derive(Clone, Copy)]
pub(super) struct Lines {
    pub axis: usize,
    pub length: u32,
    pub count: u32,
}

impl Lines {
    /// WGSL for `fn name(thread: u32)`. The first round reads `load(line, index)` and the last one calls
    /// `store(line, index, value)`. It needs [`butterfly_functions`].
    pub fn function(&self, name: &str, direction: Direction, load: &str, store: &str) -> String {
        let rounds = rounds(self.length);
        let forward = rounds.iter().map(|&round| (round, Direction::Forward));
        let inverse = rounds.iter().rev().map(|&round| (round, Direction::Inverse));
        let last = rounds.len() - 1;
        let steps: Vec<(Round, Direction)> = match direction {
            Direction::Forward => forward.collect(),
            Direction::Inverse => inverse.collect(),
            Direction::Convolve => {
                forward.take(last).chain([(rounds[last], direction)]).chain(inverse.skip(1)).collect()
            }
        };
        let work = if self.axis == 0 { "row_work" } else { "column_work" };
        let (load_work, store_work) = (format!("load_{work}"), format!("store_{work}"));
        let loops = steps.iter().enumerate().map(|(index, &(round, direction))| {
            let load = if index == 0 { load } else { &load_work };
            self.round(round, direction, load, if index + 1 == steps.len() { store } else { &store_work })
        });
        format!("fn {name}(thread: u32) {{\n{}}}\n", joined(loops, "    workgroupBarrier();\n"))
    }

    fn round(&self, Round { radix, stride, blocks }: Round, direction: Direction, load: &str, store: &str) -> String {
        let place = |leg: u32| format!("line, first + {}u", leg * stride);
        let turned = |leg: u32, value: String, conjugate: &str| match leg > 0 && stride > 1 {
            true => format!(
                "complex_product({value}, {conjugate}(mesh_table[ROOTS[{}] + offset * {}u]))",
                self.axis,
                leg * blocks
            ),
            false => value,
        };
        let butterfly =
            |input: &dyn Fn(u32) -> String| format!("butterfly_{radix}({})", joined((0..radix).map(input), ", "));
        let loaded = |leg: u32| format!("{load}({})", place(leg));
        let legs = match direction {
            Direction::Forward => format!("let legs = {};", butterfly(&loaded)),
            Direction::Inverse => format!("let legs = {};", butterfly(&|leg| turned(leg, loaded(leg), "conjugate"))),
            Direction::Convolve => {
                let influenced = |leg: u32| format!("influenced({}, waves[{leg}])", place(leg));
                format!("let waves = {};\n        let legs = {};", butterfly(&loaded), butterfly(&influenced))
            }
        };
        let stores = (0..radix).map(|leg| {
            let value = match direction {
                Direction::Forward => turned(leg, format!("legs[{leg}]"), ""),
                // An inverse butterfly is a forward one, read backwards.
                _ => format!("legs[{}]", (radix - leg) % radix),
            };
            format!("        {store}({}, {value});\n", place(leg))
        });
        let (lines, jobs, stores) = (self.count, self.count * self.length / radix, joined(stores, ""));
        format!(
            "    for (var job = thread; job < {jobs}u; job += WORKGROUP) {{
        let line = job % {lines}u;
        let offset = job / {lines}u % {stride}u;
        let first = job / {lines}u / {stride}u * {stride}u * {radix}u + offset;
        {legs}\n{stores}    }}\n"
        )
    }
}

/// WGSL for the butterflies of lines with these lengths.
pub(super) fn butterfly_functions(lengths: &[u32]) -> String {
    let radices: std::collections::BTreeSet<u32> = lengths.iter().flat_map(|&length| radices(length)).collect();
    let function = |radix: u32| {
        let inputs: Vec<String> = (0..radix).map(|leg| format!("leg_{leg}")).collect();
        let mut body = Butterfly(Vec::new());
        let outputs = body.transform(&inputs).join(", ");
        let arguments = joined(inputs.iter().map(|input| format!("{input}: real2")), ", ");
        let body = body.0.concat();
        format!(
            "fn butterfly_{radix}({arguments}) -> array<real2, {radix}> {{\n{body}    return array<real2, {radix}>({outputs});\n}}\n"
        )
    };
    radices.into_iter().map(function).collect()
}

/// The statements of a small transform.
struct Butterfly(Vec<String>);

impl Butterfly {
    fn name(&mut self, value: String) -> String {
        let name = format!("v{}", self.0.len());
        self.0.push(format!("    let {name} = {value};\n"));
        name
    }

    fn sum_and_difference(&mut self, a: &str, b: &str) -> [String; 2] {
        [self.name(format!("{a} + {b}")), self.name(format!("{a} - {b}"))]
    }

    fn transform(&mut self, inputs: &[String]) -> Vec<String> {
        let length = inputs.len();
        let Some(factor) = (2..length).find(|&factor| length.is_multiple_of(factor)) else { return self.prime(inputs) };
        let every = |start: usize| inputs[start..].iter().step_by(factor).cloned().collect::<Vec<_>>();
        let parts: Vec<Vec<String>> = (0..factor).map(|start| self.transform(&every(start))).collect();
        let mut outputs = vec![String::new(); length];
        for wave in 0..length / factor {
            let turned: Vec<String> =
                parts.iter().enumerate().map(|(start, part)| self.turn(&part[wave], start * wave, length)).collect();
            for (index, output) in self.prime(&turned).into_iter().enumerate() {
                outputs[wave + index * length / factor] = output;
            }
        }
        outputs
    }

    /// `value`, turned clockwise by `steps` of which `whole` make a turn.
    fn turn(&mut self, value: &str, steps: usize, whole: usize) -> String {
        let (sin, cos) = (-TAU * steps as f64 / whole as f64).sin_cos();
        match 4 * steps {
            0 => value.to_owned(),
            quarters if quarters == whole => self.name(format!("-times_i({value})")),
            _ => self.name(format!("complex_product({value}, real2({cos:?}, {sin:?}))")),
        }
    }

    /// Mirror-image inputs share their cosines and sines, and so do mirror-image outputs.
    fn prime(&mut self, inputs: &[String]) -> Vec<String> {
        let (length, first) = (inputs.len(), &inputs[0]);
        if length == 2 {
            return self.sum_and_difference(first, &inputs[1]).into();
        }
        let pairs: Vec<_> =
            (1..=length / 2).map(|leg| self.sum_and_difference(&inputs[leg], &inputs[length - leg])).collect();
        let total = self.name(format!("{first} + {}", joined(pairs.iter().map(|pair| pair[0].clone()), " + ")));
        let mut outputs = vec![total; length];
        for wave in 1..=length / 2 {
            let weighted = |part: usize, weight: fn(f64) -> f64| {
                let angle = |leg: usize| -TAU * (leg * wave) as f64 / length as f64;
                joined(
                    pairs.iter().zip(1..).map(|(pair, leg)| format!("{} * {:?}", pair[part], weight(angle(leg)))),
                    " + ",
                )
            };
            let even = self.name(format!("{first} + {}", weighted(0, f64::cos)));
            let odd = self.name(format!("times_i({})", weighted(1, f64::sin)));
            [outputs[wave], outputs[length - wave]] = self.sum_and_difference(&even, &odd);
        }
        outputs
    }
}

fn joined(items: impl Iterator<Item = String>, separator: &str) -> String {
    items.collect::<Vec<_>>().join(separator)
}
