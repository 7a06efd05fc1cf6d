//! The macros that define the types of a scene.

use super::rule::Rule;
use super::value::Read;
use crate::error::Result;
use crate::scene::spec::syntax::{Hints, Node, Record};

/// Defines structs. Each gets `new`, which takes the required fields in order, and a setter for each of the others.
///
/// | Field | Is |
/// |---|---|
/// | `a: T,` | required |
/// | `a: Option<T>,` | optional |
/// | `a: T = default,` | optional, with a default |
/// | `..kind: T,` | the enum that gives the word before the brackets, and more fields inside them |
///
/// `=> RULE` before the comma gives a field its [`Rule`].
macro_rules! record {
    // The fields are taken one at a time, and sorted into: all, the required, the optional, the ordinary and the kind.
    (@sort $head:tt [$($all:tt)*] [$($required:tt)*] $optional:tt $ordinary:tt []
        $(#[$doc:meta])* ..$field:ident: $type:ty, $($rest:tt)*) => {
        record!(@sort $head [$($all)* ($(#[$doc])* $field: $type, "", None, [])] [$($required)* ($field: $type)]
            $optional $ordinary [$field: $type] $($rest)*);
    };
    (@sort $head:tt $all:tt $required:tt [$($optional:tt)*] $ordinary:tt $kind:tt
        $(#[$doc:meta])* $field:ident: Option<$type:ty> $(=> $rule:expr)?, $($rest:tt)*) => {
        record!(@add $head $all $required [$($optional)* ($(#[$doc])* $field: $type, None)] $ordinary $kind
            ($(#[$doc])* $field: Option<$type>, Some(None), [$($rule)?]) $($rest)*);
    };
    (@sort $head:tt $all:tt $required:tt [$($optional:tt)*] $ordinary:tt $kind:tt
        $(#[$doc:meta])* $field:ident: $type:ty = $default:expr $(=> $rule:expr)?, $($rest:tt)*) => {
        record!(@add $head $all $required [$($optional)* ($(#[$doc])* $field: $type, $default)] $ordinary $kind
            ($(#[$doc])* $field: $type, Some($default), [$($rule)?]) $($rest)*);
    };
    (@sort $head:tt $all:tt [$($required:tt)*] $optional:tt $ordinary:tt $kind:tt
        $(#[$doc:meta])* $field:ident: $type:ty $(=> $rule:expr)?, $($rest:tt)*) => {
        record!(@add $head $all [$($required)* ($field: $type)] $optional $ordinary $kind
            ($(#[$doc])* $field: $type, None, [$($rule)?]) $($rest)*);
    };
    (@add $head:tt [$($all:tt)*] $required:tt $optional:tt [$($ordinary:tt)*] $kind:tt
        ($(#[$doc:meta])* $field:ident: $type:ty, $default:expr, $rule:tt) $($rest:tt)*) => {
        record!(@sort $head [$($all)* ($(#[$doc])* $field: $type, record!(@name $field), $default, $rule)]
            $required $optional [$($ordinary)* ($field, $default, $rule)] $kind $($rest)*);
    };
    (@name $field:ident) => { stringify!($field).trim_start_matches("r#") };
    (@rule []) => { $crate::scene::spec::schema::rule::ANY };
    (@rule [$rule:expr]) => { $rule };
    (@default $name:ident) => {
        impl Default for $name {
            fn default() -> Self {
                Self::new()
            }
        }
    };
    (@default $name:ident $($required:ident)+) => {};

    (@sort [$(#[$outer:meta])* $name:ident]
        [$(($(#[$doc:meta])* $field:ident: $type:ty, $label:expr, $default:expr, $rule:tt))*]
        [$(($required:ident: $required_type:ty))*]
        [$(($(#[$setter_doc:meta])* $optional:ident: $given_type:ty, $start:expr))*]
        [$(($ordinary:ident, $fallback:expr, $own_rule:tt))*]
        [$($kind:ident: $kind_type:ty)?]
    ) => {
        $(#[$outer])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }

        record!(@default $name $($required)*);

        const _: () = {
            use $crate::error::Result;
            use $crate::scene::spec::schema::convert::IntoField;
            use $crate::scene::spec::schema::define::{read_field, splice};
            use $crate::scene::spec::schema::describe::{Description, Types};
            use $crate::scene::spec::schema::rule::Rule;
            use $crate::scene::spec::schema::value::{Field, Read, Shape, Value};
            use $crate::scene::spec::syntax::{Node, Record};

            impl $name {
                /// Takes the required fields, and leaves the others at their defaults.
                pub fn new($($required: impl IntoField<$required_type>),*) -> Self {
                    Self { $($required: $required.into_field(),)* $($optional: $start,)* }
                }

                $(
                    $(#[$setter_doc])*
                    #[must_use]
                    pub fn $optional(self, $optional: impl IntoField<$given_type>) -> Self {
                        let mut changed = self;
                        changed.$optional = IntoField::<$given_type>::into_field($optional).into();
                        changed
                    }
                )*

                fn field_names() -> Vec<&'static str> {
                    vec![$($label),*]
                }

                fn from_fields(fields: &Record $(, $kind: $kind_type)?) -> Result<Self> {
                    Ok(Self {
                        $($kind,)?
                        $($ordinary:
                            read_field(fields, record!(@name $ordinary), record!(@rule $own_rule), $fallback)?,)*
                    })
                }
            }

            impl<S: Into<$name>> IntoField<$name> for S {
                fn into_field(self) -> $name {
                    self.into()
                }
            }

            impl Value for $name {
                fn shape(&self) -> Shape<'_> {
                    Shape::Record(vec![$({
                        let default: Option<$type> = $default;
                        let is_default = default.as_ref() == Some(&self.$field);
                        Field { name: $label, value: &self.$field, rule: record!(@rule $rule), is_default }
                    }),*])
                }
            }

            impl Read for $name {
                record!(@read $($kind_type)?);

                fn describe(types: &mut Types) -> Description {
                    types.record(stringify!($name), &[$(stringify!($outer)),*], |types| vec![$({
                        let default: Option<$type> = $default;
                        types.field($label, &[$(stringify!($doc)),*], record!(@rule $rule), default)
                    }),*])
                }
            }
        };
    };
    (@read) => {
        fn read(node: Node, _: Rule) -> Result<Self> {
            Self::from_fields(&node.record(&Self::field_names())?)
        }

        fn read_inside(node: Node, _: Rule, outer: &[&'static str]) -> Result<Self> {
            Self::from_fields(&node.arguments(&splice(outer, &Self::field_names()))?)
        }
    };
    (@read $kind:ty) => {
        const HAS_KIND: bool = true;

        fn read(node: Node, rule: Rule) -> Result<Self> {
            Self::read_inside(node, rule, &[])
        }

        // The kind goes first, since only it knows all the fields that are allowed.
        fn read_inside(node: Node, rule: Rule, outer: &[&'static str]) -> Result<Self> {
            let kind = <$kind>::read_inside(node, rule, &splice(outer, &Self::field_names()))?;
            Self::from_fields(&node.open_arguments()?, kind)
        }

        fn kinds() -> Vec<&'static str> {
            <$kind>::kinds()
        }
    };

    ($($(#[$outer:meta])* $name:ident { $($fields:tt)* })*) => {
        $(record!(@sort [$(#[$outer])* $name] [] [] [] [] [] $($fields)*);)*
    };
}

/// Defines enums. The text after the name is what error messages call one, and `hints` are its own [`Hints`].
///
/// | Variant | Is written |
/// |---|---|
/// | `A,` | `A` |
/// | `A(T),` | `A(...)` around the fields or the value of `T`; or as `T` is, if that has a kind of its own |
/// | `A[T],` | the same, for a `T` that must not convert into the enum, because other variants hold one too |
/// | `A(T) if test,` | as `T` is, with no word. `test` tells it from the other variants |
///
/// `=> RULE` before the comma gives a variant its [`Rule`].
macro_rules! kinds {
    (@read $variant:ident []) => {
        |node, _, outer| node.arguments(&define::splice(outer, &[])).map(|_| Self::$variant)
    };
    (@read $variant:ident [$type:ty]) => {
        |node, rule, outer| <$type>::read_inside(node, rule, outer).map(Self::$variant)
    };
    (@read $variant:ident [$type:ty] $test:expr) => { |node, rule, _| <$type>::read(node, rule).map(Self::$variant) };
    (@words $variant:ident []) => { vec![stringify!($variant)] };
    (@words $variant:ident [$type:ty]) => {
        if <$type>::HAS_KIND { <$type>::kinds() } else { vec![stringify!($variant)] }
    };
    (@words $variant:ident [$type:ty] $test:expr) => { Vec::<&str>::new() };
    (@shape $variant:ident $inner:ident $rule:tt []) => { Shape::Kind(stringify!($variant).into(), None) };
    (@shape $variant:ident $inner:ident $rule:tt [$type:ty]) => {
        match <$type>::HAS_KIND {
            true => Shape::Wrapper($inner, None),
            false => Shape::Kind(stringify!($variant).into(), Some(($inner, kinds!(@rule $rule)))),
        }
    };
    (@shape $variant:ident $inner:ident $rule:tt [$type:ty] $test:expr) => {
        Shape::Wrapper($inner, Some(kinds!(@rule $rule)))
    };
    (@bind $inner:ident $type:ty) => { $inner };
    (@rule $rule:tt) => { kinds!(@or $rule $crate::scene::spec::schema::rule::ANY) };
    (@or [] $default:expr) => { $default };
    (@or [$given:expr] $default:expr) => { $given };

    ($($(#[$outer:meta])* $name:ident $what:literal $(hints $hints:ident)? {
        $($(#[$doc:meta])* $variant:ident $(($own:ty))? $([$shared:ty])? $(if $test:expr)? $(=> $rule:expr)?,)*
    })*) => {$(
        $(#[$outer])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* $variant $(($own))? $(($shared))?,)*
        }

        $($(impl From<$own> for $name {
            fn from(inner: $own) -> Self {
                Self::$variant(inner)
            }
        })?)*

        const _: () = {
            use $crate::error::Result;
            use $crate::scene::spec::schema::convert::IntoField;
            use $crate::scene::spec::schema::define::{self, Variant};
            use $crate::scene::spec::schema::describe::{self, Description, Types};
            use $crate::scene::spec::schema::rule::Rule;
            use $crate::scene::spec::schema::value::{Read, Shape, Value};
            use $crate::scene::spec::syntax::Node;

            impl<S: Into<$name>> IntoField<$name> for S {
                fn into_field(self) -> $name {
                    self.into()
                }
            }

            impl $name {
                fn variants() -> &'static [Variant<Self>] {
                    static VARIANTS: std::sync::OnceLock<Vec<Variant<$name>>> = std::sync::OnceLock::new();
                    VARIANTS.get_or_init(|| vec![$(Variant {
                        words: kinds!(@words $variant [$($own)? $($shared)?] $($test)?),
                        test: kinds!(@or [$($test)?] |_| false),
                        rule: kinds!(@rule [$($rule)?]),
                        read: kinds!(@read $variant [$($own)? $($shared)?] $($test)?),
                    }),*])
                }
            }

            impl Value for $name {
                fn shape(&self) -> Shape<'_> {
                    match self {
                        $(Self::$variant $((kinds!(@bind inner $own)))? $((kinds!(@bind inner $shared)))? => {
                            kinds!(@shape $variant inner [$($rule)?] [$($own)? $($shared)?] $($test)?)
                        })*
                    }
                }
            }

            impl Read for $name {
                const HAS_KIND: bool = true;

                fn read(node: Node, rule: Rule) -> Result<Self> {
                    Self::read_inside(node, rule, &[])
                }

                fn read_inside(node: Node, _: Rule, outer: &[&'static str]) -> Result<Self> {
                    define::read_kind(node, $what, kinds!(@or [$($hints)?] &[]), Self::variants(), outer)
                }

                fn kinds() -> Vec<&'static str> {
                    Self::variants().iter().flat_map(|variant| variant.words.iter().copied()).collect()
                }

                fn describe(types: &mut Types) -> Description {
                    types.kinds(stringify!($name), |_types| vec![$(describe::variant(
                        kinds!(@words $variant [$($own)? $($shared)?] $($test)?) == [stringify!($variant)],
                        stringify!($variant),
                        &[$(stringify!($doc)),*],
                        kinds!(@or [$(Some(<$own>::describe(_types)))? $(Some(<$shared>::describe(_types)))?] None),
                        kinds!(@rule [$($rule)?]),
                    )),*])
                }
            }
        };
    )*};
}

/// Lets a scene hold plain enums that are defined elsewhere. Each variant is written as Rust spells it.
macro_rules! choices {
    ($($type:ty, $what:literal: $all:expr;)*) => {$(
        const _: () = {
            use $crate::error::Result;
            use $crate::scene::spec::schema::convert::IntoField;
            use $crate::scene::spec::schema::describe::{self, Description, Types};
            use $crate::scene::spec::schema::rule::{ANY, Rule};
            use $crate::scene::spec::schema::value::{Read, Shape, Value};
            use $crate::scene::spec::syntax::Node;

            impl IntoField<$type> for $type {
                fn into_field(self) -> $type {
                    self
                }
            }

            impl Value for $type {
                fn shape(&self) -> Shape<'_> {
                    Shape::Kind(format!("{self:?}").into(), None)
                }
            }

            impl Read for $type {
                fn read(node: Node, _: Rule) -> Result<Self> {
                    node.variant($what, $all)
                }

                fn describe(types: &mut Types) -> Description {
                    let word = |own: &$type| describe::variant(true, &format!("{own:?}"), &[concat!("doc = \"A ", $what, ".\"")], None, ANY);
                    types.kinds(stringify!($type), |_| $all.iter().map(word).collect())
                }
            }
        };
    )*};
}

pub(in crate::scene::spec) use {choices, kinds, record};

/// How to know and read one variant of the enum `E`.
pub(in crate::scene::spec) struct Variant<E> {
    /// The words that it can start with.
    pub words: Vec<&'static str>,
    /// Whether a value is this variant, for one that has no word.
    pub test: fn(Node) -> bool,
    pub rule: Rule,
    pub read: fn(Node, Rule, &[&'static str]) -> Result<E>,
}

/// Reads whichever of the `variants` that `node` is.
pub(in crate::scene::spec) fn read_kind<E>(
    node: Node,
    what: &str,
    hints: Hints,
    variants: &[Variant<E>],
    outer: &[&'static str],
) -> Result<E> {
    let by_word = variants.iter().find(|variant| variant.words.contains(&node.word()));
    let by_test = || variants.iter().find(|variant| (variant.test)(node));
    if let Some(variant) = by_word.or_else(by_test) {
        let read = |variant: &Variant<_>| (variant.read)(node, variant.rule, outer);
        // A word that lacks its brackets can still be a name, as `All` is among selections.
        return read(variant).or_else(|error| {
            by_test().filter(|_| node.is_bare_name()).and_then(|named| read(named).ok()).ok_or(error)
        });
    }
    let words: Vec<&str> = variants.iter().flat_map(|variant| variant.words.iter().copied()).collect();
    Err(if words.is_empty() { node.expected(what) } else { node.unknown_kind(what, &words, hints) })
}

/// Reads a field, which is required unless it has a `default`.
pub(in crate::scene::spec) fn read_field<T: Read>(
    fields: &Record,
    name: &str,
    rule: Rule,
    default: Option<T>,
) -> Result<T> {
    match (fields.get(name), default) {
        (None, Some(default)) => Ok(default),
        _ => T::read(fields.need(name)?, rule),
    }
}

/// The `outer` names of fields, with the `own` in place of the empty one.
pub(in crate::scene::spec) fn splice(outer: &[&'static str], own: &[&'static str]) -> Vec<&'static str> {
    match outer.iter().position(|name| name.is_empty()) {
        Some(place) => [&outer[..place], own, &outer[place + 1..]].concat(),
        None => [outer, own].concat(),
    }
}
