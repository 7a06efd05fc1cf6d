//! The types of a scene as JSON, from which bindings to other languages make their own.

use serde_json::json;

use super::rule::{Form, Rule};
use super::value::Read;
pub(in crate::scene) use super::value::{Description, Types};
use super::write::one_line;

impl Types {
    pub fn record(
        &mut self,
        name: &str,
        attributes: &[&str],
        fields: fn(&mut Self) -> Vec<Description>,
    ) -> Description {
        self.named(name, |types| json!({ "doc": doc(attributes), "fields": fields(types) }))
    }

    pub fn kinds(&mut self, name: &str, variants: impl FnOnce(&mut Self) -> Vec<Description>) -> Description {
        self.named(name, |types| json!({ "variants": variants(types) }))
    }

    /// A field with no name is the record's kind, and one with no `default` is required.
    pub fn field<T: Read>(&mut self, name: &str, attributes: &[&str], rule: Rule, default: Option<T>) -> Description {
        let default = default.map(|value| one_line(&value));
        json!({ "name": name, "doc": doc(attributes), "type": under(rule, T::describe(self)), "default": default })
    }

    fn named(&mut self, name: &str, define: impl FnOnce(&mut Self) -> Description) -> Description {
        // A type may hold itself, so its name is taken first.
        if !self.0.contains_key(name) {
            self.0.insert(name.to_owned(), Description::Null);
            let definition = define(self);
            self.0[name] = definition;
        }
        json!({ "named": name })
    }
}

/// One that lacks its own word is written as what it `holds` is.
pub(in crate::scene) fn variant(
    has_word: bool,
    word: &str,
    attributes: &[&str],
    holds: Option<Description>,
    rule: Rule,
) -> Description {
    json!({ "word": has_word.then_some(word), "doc": doc(attributes), "type": holds.map(|own| under(rule, own)) })
}

fn under(rule: Rule, plain: Description) -> Description {
    match &plain {
        Description::Object(own) if rule.form == Form::OneOrMore && own.contains_key("list") => {
            json!({ "either": [own["list"], plain] })
        }
        Description::Object(own) if rule.form == Form::OneOrMore && own.contains_key("map") => {
            json!({ "map": [own["map"][0], under(rule, own["map"][1].clone())] })
        }
        _ => plain,
    }
}

/// The text of the doc comments among `attributes`, as `stringify!` spells those.
fn doc(attributes: &[&str]) -> String {
    let text = |attribute: &&str| {
        Some(attribute.strip_prefix("doc")?.split_once('"')?.1.rsplit_once('"')?.0.trim().to_owned())
    };
    attributes.iter().filter_map(text).collect::<Vec<_>>().join(" ")
}
