//! Values as RON text. Fields that have their default are left out.

use super::rule::{ANY, Form, Rule};
use super::value::{Shape, Value, field_name};

/// Brackets stay on one line if what they hold is no longer than this.
const WIDTH: usize = 100;
/// Items up to this length share their lines.
const SHORT_ITEM: usize = 24;

/// A record as the text of a file: `kind`, and in its brackets the field `first` and then the record's own.
pub(in crate::scene::spec) fn whole_file(kind: &str, first: &str, record: &dyn Value) -> String {
    let mut items = vec![first.to_owned()];
    Writer { width: WIDTH }.gather(record, &mut String::new(), &mut items);
    format!("{kind}{}\n", block(['(', ')'], &items))
}

/// A value with no line breaks.
pub(in crate::scene) fn one_line(value: &dyn Value) -> String {
    Writer { width: usize::MAX }.text(value, ANY)
}

struct Writer {
    width: usize,
}

impl Writer {
    fn text(&self, value: &dyn Value, rule: Rule) -> String {
        let each = |items: Vec<&dyn Value>| items.into_iter().map(|item| self.text(item, rule)).collect::<Vec<_>>();
        match value.shape() {
            Shape::Absent => "None".into(),
            Shape::Flag(flag) => flag.to_string(),
            // Rust writes the fewest digits that give the number back, and escapes text as RON does.
            Shape::Number(number) => format!("{number:?}"),
            Shape::Whole(number) => number.to_string(),
            Shape::Text(text) => format!("{text:?}"),
            Shape::Wrapper(inner, own) => self.text(inner, own.unwrap_or(rule)),
            Shape::Tuple(items) => format!("({})", each(items).join(", ")),
            Shape::List(items) if items.len() == 1 && rule.form == Form::OneOrMore => self.text(items[0], rule),
            Shape::List(items) => self.list(each(items)),
            Shape::Map(entries) => self.map(&entries, rule),
            Shape::Kind(..) | Shape::Record(_) => {
                let (mut kind, mut items) = (String::new(), Vec::new());
                self.gather(value, &mut kind, &mut items);
                match (kind.is_empty(), &items[..]) {
                    (false, []) => kind,
                    (false, [_, _, ..]) if !self.fits(&items) => kind + &block(['(', ')'], &items),
                    // A particle or a term keeps to one line, however long.
                    _ => format!("{kind}({})", items.join(", ")),
                }
            }
        }
    }

    /// Finds the word before a record's brackets, and what stands in them.
    fn gather(&self, value: &dyn Value, kind: &mut String, items: &mut Vec<String>) {
        match value.shape() {
            Shape::Wrapper(inner, _) => self.gather(inner, kind, items),
            Shape::Kind(word, inner) => {
                *kind = word.into_owned();
                match inner {
                    Some((inner, _)) if matches!(inner.shape(), Shape::Record(_)) => self.gather(inner, kind, items),
                    _ => items.extend(inner.map(|(inner, rule)| self.text(inner, rule))),
                }
            }
            Shape::Record(fields) => {
                for field in fields.iter().filter(|field| !field.is_default) {
                    match field.name {
                        "" => self.gather(field.value, kind, items),
                        name => items.push(format!("{name}: {}", self.text(field.value, field.rule))),
                    }
                }
            }
            _ => {}
        }
    }

    fn list(&self, items: Vec<String>) -> String {
        match items.iter().map(String::len).max().unwrap_or(0) {
            _ if self.fits(&items) => format!("[{}]", items.join(", ")),
            longest @ ..=SHORT_ITEM => {
                let lines = items.chunks(WIDTH / (longest + 2)).map(|line| line.join(", "));
                block(['[', ']'], &lines.collect::<Vec<_>>())
            }
            _ => block(['[', ']'], &items),
        }
    }

    fn map(&self, entries: &[(&dyn Value, &dyn Value)], rule: Rule) -> String {
        let names: Option<Vec<String>> = entries.iter().map(|&entry| field_name(entry)).collect();
        let is_like_record = names.is_some();
        let keys = names.unwrap_or_else(|| entries.iter().map(|entry| self.text(entry.0, ANY)).collect());
        let entry = |(key, entry): (&String, &(_, &dyn Value))| format!("{key}: {}", self.text(entry.1, rule));
        match keys.iter().zip(entries).map(entry).collect::<Vec<_>>() {
            items if items.is_empty() => "{}".into(),
            items if is_like_record => format!("({})", items.join(", ")),
            items if self.fits(&items) => format!("{{ {} }}", items.join(", ")),
            items => block(['{', '}'], &items),
        }
    }

    fn fits(&self, items: &[String]) -> bool {
        items.iter().map(|item| item.len() + 2).sum::<usize>() <= self.width
    }
}

/// Items between two brackets, one to a line.
fn block([opening, closing]: [char; 2], items: &[String]) -> String {
    let mut text = String::from(opening);
    for item in items {
        text.extend(["\n    ", &item.replace('\n', "\n    "), ","]);
    }
    text.extend(['\n', closing]);
    text
}
