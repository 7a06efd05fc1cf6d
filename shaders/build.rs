//! Makes the shaders known to Rust, as the module `gpu::shaders`.
//!
//! | In a `.wgsl` file | In Rust, for the folder `engine` |
//! |---|---|
//! | The file `engine/forces/gather.wgsl` | `engine::forces::GATHER`, with the files that it `#import`s |
//! | `var<storage> position: array<vec4u>;` | `engine::buffers::POSITION`, a `Binding<UVec4>` |
//! | `struct Clock` after a line `#shared` | `engine::Clock`, with its layout |
//!
//! So a name that one side misspells or drops fails to compile. `src/gpu/source.rs` describes the directives.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// WGSL's types, and those that hold their values on the host.
const TYPES: [(&str, &str); 18] = [
    ("u32", "u32"),
    ("i32", "i32"),
    ("f32", "f32"),
    ("real", "f64"),
    ("vec2u", "glam::UVec2"),
    ("vec3u", "glam::UVec3"),
    ("vec4u", "glam::UVec4"),
    ("vec2i", "glam::IVec2"),
    ("vec3i", "glam::IVec3"),
    ("vec4i", "glam::IVec4"),
    ("vec2f", "glam::Vec2"),
    ("vec3f", "glam::Vec3"),
    ("vec4f", "glam::Vec4"),
    ("real2", "glam::DVec2"),
    ("real3", "glam::DVec3"),
    ("real4", "glam::DVec4"),
    ("mat3x3f", "glam::Mat3"),
    ("mat4x4f", "glam::Mat4"),
];
/// A buffer whose elements the host cannot name holds bytes.
const BYTES: &str = "u8";

struct File {
    /// From `shaders`, with no extension.
    path: Vec<String>,
    location: PathBuf,
    text: String,
}

impl File {
    fn name(&self) -> String {
        format!("shaders/{}.wgsl", self.path.join("/"))
    }

    /// The module that holds its buffers and structs: its top folder, if it has one.
    fn scope(&self) -> &[String] {
        &self.path[..usize::from(self.path.len() > 1)]
    }

    fn directives(&self, directive: &'static str) -> impl Iterator<Item = &str> {
        self.text.lines().filter_map(move |line| line.strip_prefix(directive))
    }

    /// The name and the element type of each buffer that it declares.
    fn buffers(&self) -> impl Iterator<Item = (&str, &str)> {
        let declarations =
            self.text.lines().filter(|line| line.starts_with("var<storage") || line.starts_with("var<uniform"));
        declarations.map(|line| {
            let parts = line.split_once("> ").and_then(|(_, rest)| rest.split_once(';')?.0.split_once(": "));
            let (name, held) = parts.unwrap_or_else(|| panic!("{}: cannot read `{line}`", self.name()));
            (name, inside("array", held).map_or(held, |element| element.split(',').next().unwrap_or(element)))
        })
    }

    /// The name of each shared struct, and the lines of its members. Members under an `#if` come last, and the host
    /// does not see them.
    fn structs(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        self.text.split("#shared\n").skip(1).map(|rest| {
            let mut lines = rest.lines().map(str::trim);
            let name = lines.next().and_then(|line| line.strip_prefix("struct ")?.strip_suffix(" {"));
            let members = lines.take_while(|line| *line != "}" && !line.starts_with("#if"));
            let members = members.filter(|line| !line.is_empty() && !line.starts_with("//"));
            (name.unwrap_or_else(|| panic!("{}: a struct must follow `#shared`", self.name())), members.collect())
        })
    }
}

/// The `T` of `outer<T>`.
fn inside<'a>(outer: &str, wgsl: &'a str) -> Option<&'a str> {
    wgsl.strip_prefix(outer)?.strip_prefix('<')?.strip_suffix('>')
}

fn find_files(folder: &Path, path: &[String], files: &mut Vec<File>) -> std::io::Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let location = entry?.path();
        let path = [path, &[location.file_stem().unwrap_or_default().to_string_lossy().into_owned()]].concat();
        if location.is_dir() {
            find_files(&location, &path, files)?;
        } else if location.extension().is_some_and(|extension| extension == "wgsl") {
            files.push(File { path, text: std::fs::read_to_string(&location)?.replace("\r\n", "\n"), location });
        }
    }
    Ok(())
}

/// The Rust path of an item in a module under `shaders`.
fn item(module: &[String], name: &str) -> String {
    format!("crate::gpu::shaders::{}{name}", module.iter().map(|part| format!("{part}::")).collect::<String>())
}

fn rust_type(wgsl: &str, scope: &[String], files: &[File]) -> Option<String> {
    if let Some((element, length)) = inside("array", wgsl).and_then(|array| array.rsplit_once(", ")) {
        return Some(format!("[{}; {}]", rust_type(element, scope, files)?, length.parse::<usize>().ok()?));
    }
    let wgsl = inside("atomic", wgsl).unwrap_or(wgsl);
    let mut visible = files.iter().filter(|file| scope.starts_with(file.scope()));
    match visible.find(|file| file.structs().any(|(name, _)| name == wgsl)) {
        Some(file) => Some(item(file.scope(), wgsl)),
        None => TYPES.iter().find(|known| known.0 == wgsl).map(|known| known.1.to_owned()),
    }
}

/// The Rust items of each module.
type Modules = BTreeMap<Vec<String>, String>;

fn add_structs(files: &[File], modules: &mut Modules) {
    for file in files {
        for (name, members) in file.structs() {
            let field = |member: &&str| {
                let parts = member.strip_suffix(',').and_then(|member| member.split_once(": "));
                let field = parts.and_then(|(name, wgsl)| Some((name, rust_type(wgsl, file.scope(), files)?)));
                let (field, rust) =
                    field.unwrap_or_else(|| panic!("{}: the host cannot share `{member}`", file.name()));
                format!("{field}: {rust},")
            };
            let fields: String = members.iter().map(field).collect();
            *modules.entry(file.scope().to_vec()).or_default() +=
                &format!("crate::gpu::shared::shared_struct! {{ {name} {{ {fields} }} }}\n");
        }
    }
}

/// Files of one scope that declare the same name mean the same buffer.
fn add_buffers(files: &[File], modules: &mut Modules) {
    let mut buffers: BTreeMap<(&[String], &str), BTreeSet<String>> = BTreeMap::new();
    for file in files {
        for (name, element) in file.buffers() {
            let rust = rust_type(element, file.scope(), files).unwrap_or_else(|| BYTES.to_owned());
            buffers.entry((file.scope(), name)).or_default().insert(rust);
        }
    }
    for (number, ((scope, name), types)) in buffers.iter().enumerate() {
        let element = types.first().filter(|_| types.len() == 1).map_or(BYTES, String::as_str);
        *modules.entry([scope, &["buffers".to_owned()][..]].concat()).or_default() += &format!(
            "pub const {}: crate::gpu::Binding<{element}> = crate::gpu::Binding::new({number}, {name:?});\n",
            name.to_uppercase()
        );
    }
}

fn add_files(files: &[File], modules: &mut Modules) {
    let shader = |path: &[String]| item(&path[..path.len() - 1], &path[path.len() - 1].to_uppercase());
    for file in files {
        let import = |path: &str| {
            let found = files.iter().find(|other| other.path.join("/") == path);
            format!("&{},", shader(&found.unwrap_or_else(|| panic!("{}: no file `{path}`", file.name())).path))
        };
        let imports: String = file.directives("#import ").map(import).collect();
        let buffer = |(name, _): (&str, &str)| item(file.scope(), &format!("buffers::{}.id,", name.to_uppercase()));
        let buffers: String = file.buffers().map(buffer).collect();
        for hook in file.directives("#provides ") {
            let is_called = files.iter().flat_map(|other| other.directives("#each ")).any(|called| called == hook);
            assert!(is_called, "{}: no file calls `#each {hook}`", file.name());
        }
        let (name, folder) = file.path.split_last().expect("a file has a name");
        *modules.entry(folder.to_vec()).or_default() += &format!(
            "pub static {}: crate::gpu::Shader = crate::gpu::Shader {{
                path: {:?}, text: include_str!({:?}), imports: &[{imports}], buffers: &[{buffers}],
            }};\n",
            name.to_uppercase(),
            file.name(),
            file.location,
        );
    }
}

fn write_module(path: &[String], modules: &Modules) -> String {
    let children: BTreeSet<&String> = modules.keys().filter_map(|key| key.strip_prefix(path)?.first()).collect();
    let child = |name: &String| {
        format!("pub mod {name} {{\n{}}}\n", write_module(&[path, std::slice::from_ref(name)].concat(), modules))
    };
    modules.get(path).cloned().unwrap_or_default() + &children.into_iter().map(child).collect::<String>()
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=shaders");
    let mut files = Vec::new();
    find_files(&std::env::current_dir()?.join("shaders"), &[], &mut files)?;
    files.sort_by(|a, b| a.path.cmp(&b.path));

    let mut modules = Modules::new();
    add_structs(&files, &mut modules);
    add_buffers(&files, &mut modules);
    add_files(&files, &mut modules);
    let defines: BTreeSet<&str> = files.iter().flat_map(|file| file.directives("#define ")).collect();
    let defines = format!("pub const DEFINES: &[&str] = &{:?};\n", Vec::from_iter(defines));
    let out = PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default());
    std::fs::write(out.join("shaders.rs"), defines + &write_module(&[], &modules))
}
