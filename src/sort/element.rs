//! The caller's own element type, and the checks on its WGSL.

use naga::proc::Layouter;

use super::KeyType;
use crate::error::{Error, Result};
use crate::gpu::Source;

/// A WGSL type to be sorted by an expression.
///
/// ```
/// # use jostle::sort::Element;
/// let splat = Element::new("Splat", 16, "-element.position.z")
///     .declarations("struct Splat { position: vec3f, color: u32 }");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    type_name: String,
    pub(super) bytes: u32,
    key: String,
    declarations: String,
}

impl Element {
    /// Elements of the WGSL type `type_name`, which lie `bytes` apart in their buffer.
    ///
    /// `key` is one WGSL expression in `element`. Its type is the order's `u32`, `i32` or `f32`; for a 64-bit key it
    /// is a `vec2u` of the key's bits, the low word first.
    pub fn new(type_name: impl Into<String>, bytes: u32, key: impl Into<String>) -> Self {
        Self { type_name: type_name.into(), bytes, key: key.into(), declarations: String::new() }
    }

    /// Adds the WGSL structs, constants and functions that the type and the key refer to.
    pub fn declarations(self, wgsl: impl Into<String>) -> Self {
        Self { declarations: wgsl.into(), ..self }
    }

    /// The declarations, the type as `SortValue`, and `key_of_value`.
    pub(super) fn source(&self, key: KeyType) -> Source {
        let (written, bits) = match key {
            KeyType::U32 => ("u32", "u32"),
            KeyType::I32 => ("i32", "u32"),
            KeyType::F32 => ("f32", "u32"),
            KeyType::U64 | KeyType::I64 | KeyType::F64 => ("vec2u", "vec2u"),
        };
        Source::default()
            .verbatim("element declarations", &self.declarations)
            .verbatim("element type", "alias SortValue =")
            .verbatim("element type", &format!("{};", self.type_name))
            .verbatim(
                "key expression",
                &format!("fn key_of_value(element: SortValue) -> {bits} {{ let key: {written} ="),
            )
            .verbatim("key expression", &format!("{}; return bitcast<{bits}>(key); }}", self.key))
    }

    /// Compiles the caller's text on its own, and returns the size of an element together with a `u32` after it.
    pub(super) fn check(&self, key: KeyType) -> Result<u32> {
        for (what, text) in [("element type", &self.type_name), ("key expression", &self.key)] {
            if let Some(mark) = [";", "{", "}", "//", "/*"].into_iter().find(|mark| text.contains(mark)) {
                return Err(Error::input(format!("the {what} must stand alone, but `{text}` contains `{mark}`")));
            }
        }
        // The array shows whether a buffer can hold the type.
        let probe = "@group(0) @binding(0) var<storage> sort_probe: array<SortValue>;";
        let (module, _) = self.source(key).verbatim("element type", probe).validate()?;
        let mut variables = module.global_variables.iter();
        let (Some((_, probe)), None, []) = (variables.next(), variables.next(), &module.entry_points[..]) else {
            return Err(Error::input("element declarations can hold types, constants and plain functions only"));
        };
        // The kernels would call the caller's function in place of the built-in one.
        let mut functions = module.functions.iter().filter_map(|(_, function)| function.name.as_deref());
        if let Some(name) = functions.find(|name| naga::keywords::wgsl::BUILTIN_IDENTIFIERS.contains(name)) {
            return Err(Error::input(format!("the element declarations hide WGSL's own `{name}`")));
        }
        let mut layouts = Layouter::default();
        layouts.update(module.to_ctx()).map_err(|error| Error::input(error.to_string()))?;
        let (name, layout) = (&self.type_name, layouts[probe.ty]);
        if layout.size != self.bytes {
            let (given, real) = (self.bytes, layout.size);
            return Err(Error::input(format!("the element size is given as {given} bytes, but `{name}` takes {real}")));
        }
        if !layout.size.is_multiple_of(4) {
            return Err(Error::input(format!("the element size of `{name}` is not a multiple of 4 bytes")));
        }
        Ok(layout.alignment.round_up(layout.size + 4))
    }
}
