//! `jostle sort`: times one sort on random keys, and checks the result against the standard library's.

mod subject;

use clap::ValueEnum;
use rand::{Rng, SeedableRng};
use serde_json::json;

use self::subject::Subject;
use super::terminal;
use crate::error::{Error, Result};
use crate::gpu::StageTimes;

/// Time a sort on random 32-bit keys, and check its result
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jostle sort --algorithm radix --n 1000000
  jostle sort --algorithm cpu-merge --keys-only --json")]
pub(crate) struct Arguments {
    /// The sort [default: radix, or cpu-merge without a GPU]
    #[arg(long, value_enum)]
    algorithm: Option<Choice>,
    /// How many keys
    #[arg(long, default_value_t = 1 << 23, value_parser = clap::value_parser!(u32).range(..=1 << 30))]
    n: u32,
    /// Sort keys without values
    #[arg(long)]
    keys_only: bool,
    /// How many sorts to time after the warm-up
    #[arg(long, value_name = "I", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    iterations: u32,
    /// AND E + 1 random words into each key; -1 makes all keys equal
    #[arg(long, value_name = "E", default_value_t = 0, allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(i32).range(-1..))]
    entropy_reduction: i32,
    /// Keep the low B bits of each key
    #[arg(long, value_name = "B", default_value_t = 32, value_parser = clap::value_parser!(u32).range(..=32))]
    key_bits: u32,
    /// Print the sorted keys and values
    #[arg(long)]
    verbose: bool,
    /// An index or part of a name from `jostle devices`; `reference` runs cpu-merge
    #[arg(long, value_name = "NAME|INDEX")]
    device: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Choice {
    Radix,
    Bucket,
    Merge,
    CpuMerge,
}

/// The keys, then the values if there are any. A value is its key's place in the input, which shows stability.
type Columns = Vec<Vec<u32>>;

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let (choice, mut subject) = Subject::open(&arguments)?;
    let keys = random_keys(&arguments);
    let input: Columns = if arguments.keys_only { vec![keys] } else { vec![keys, (0..arguments.n).collect()] };
    let expected = standard_sort(&input);

    subject.warm_up(&input)?;
    let timings = (0..arguments.iterations).map(|_| subject.sort(&input)).collect::<Result<Vec<_>>>()?;
    // Only the last result is fetched, since the GPU would slow down again in the pauses.
    let sorted = subject.result(input[0].len())?;
    let mismatch = first_mismatch(&sorted, &expected);
    let pass_median = |name: &String| median(timings.iter().map(|timing| timing.passes[name]));
    let report = Report {
        algorithm: choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default(),
        device: subject.device(),
        verified: mismatch.is_none(),
        milliseconds: median(timings.iter().map(|timing| timing.milliseconds)),
        passes: timings[0].passes.keys().map(|name| (name.replace("sort: ", ""), pass_median(name))).collect(),
        sorted,
    };
    if arguments.json { report.print_json(&arguments) } else { report.print_text(&arguments) }?;
    mismatch.map_or(Ok(()), |mismatch| Err(Error::run(mismatch)))
}

fn random_keys(arguments: &Arguments) -> Vec<u32> {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let kept_bits = u32::MAX.checked_shr(32 - arguments.key_bits).unwrap_or(0);
    let mut key = || {
        let and_a_word = |key: u32, _| Some(key & random.random::<u32>()).filter(|&key| key != 0);
        (0..=arguments.entropy_reduction).try_fold(kept_bits, and_a_word).unwrap_or(0)
    };
    (0..arguments.n).map(|_| key()).collect()
}

fn standard_sort(input: &Columns) -> Columns {
    let mut pairs: Vec<(u32, u32)> = input[0].iter().copied().zip(0..).collect();
    pairs.sort_by_key(|&(key, _)| key);
    let columns: [Vec<u32>; 2] = pairs.into_iter().unzip::<_, _, Vec<_>, Vec<_>>().into();
    columns.into_iter().take(input.len()).collect()
}

fn first_mismatch(sorted: &Columns, expected: &Columns) -> Option<String> {
    let place_of = |(found, wanted): (&Vec<u32>, &Vec<u32>)| found.iter().zip(wanted).position(|(a, b)| a != b);
    let place = sorted.iter().zip(expected).filter_map(place_of).min()?;
    let entry = |columns: &Columns| match &columns[..] {
        [keys, values] => format!("key {} and value {}", keys[place], values[place]),
        _ => format!("key {}", columns[0][place]),
    };
    Some(format!("the result is wrong at index {place}: found {}, expected {}", entry(sorted), entry(expected)))
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

struct Report {
    algorithm: String,
    device: String,
    verified: bool,
    milliseconds: f64,
    passes: StageTimes,
    sorted: Columns,
}

impl Report {
    fn keys_per_second(&self) -> f64 {
        if self.milliseconds > 0.0 { 1e3 * self.sorted[0].len() as f64 / self.milliseconds } else { 0.0 }
    }

    fn print_json(&self, arguments: &Arguments) -> Result<()> {
        let mut object = json!({
            "algorithm": self.algorithm,
            "device": self.device,
            "n": arguments.n,
            "verified": self.verified,
            "milliseconds": self.milliseconds,
            "keys_per_second": self.keys_per_second(),
            "stages": self.passes,
        });
        if arguments.verbose {
            for (name, column) in ["keys", "values"].into_iter().zip(&self.sorted) {
                object[name] = json!(column);
            }
        }
        terminal::print(object)
    }

    fn print_text(&self, arguments: &Arguments) -> Result<()> {
        let Self { algorithm, device, milliseconds, .. } = self;
        if arguments.verbose {
            for place in 0..self.sorted[0].len() {
                let entry: Vec<String> = self.sorted.iter().map(|column| column[place].to_string()).collect();
                terminal::print(entry.join(" "))?;
            }
        }
        let what = if arguments.keys_only { "keys" } else { "pairs" };
        let verdict = if self.verified { "verified" } else { "WRONG" };
        terminal::print(format_args!("{algorithm} sort of {} {what} on {device}: {verdict}", arguments.n))?;
        terminal::print(format_args!("{milliseconds:.4} ms, {:.1} million keys/s", self.keys_per_second() / 1e6))?;
        self.passes.iter().try_for_each(|(name, time)| terminal::print(format_args!("  {name:<10}{time:10.4} ms")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_swap_of_equal_keys_is_reported_at_its_first_place() {
        let expected = standard_sort(&vec![vec![7, 5, 7, 9], vec![0, 1, 2, 3]]);
        assert_eq!(expected, [[5, 7, 7, 9], [1, 0, 2, 3]]);
        assert_eq!(first_mismatch(&expected, &expected), None);
        assert_eq!(
            first_mismatch(&vec![vec![5, 7, 7, 8], vec![1, 2, 0, 3]], &expected).unwrap(),
            "the result is wrong at index 1: found key 7 and value 2, expected key 7 and value 0"
        );
    }
}
