//! Asks Khronos's validator about naga's SPIR-V. Drivers take it unchecked, and run what is invalid to wrong results.

use std::io::Write;
use std::process::{Command, Stdio};

use naga::back::spv;

/// What is wrong with the module, if anything.
pub(super) fn judge(module: &naga::Module, info: &naga::valid::ModuleInfo) -> Option<String> {
    let options = spv::Options { lang_version: (1, 3), flags: spv::WriterFlags::empty(), ..Default::default() };
    let words = match spv::write_vec(module, info, &options, None) {
        Ok(words) => words,
        Err(error) => return Some(format!("in SPIR-V: {error}")),
    };
    let mut validator = Command::new("spirv-val")
        .args(["--target-env", "vulkan1.1", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("cannot start spirv-val: {error}; run scripts/setup"));
    validator.stdin.take().unwrap().write_all(bytemuck::cast_slice(&words)).unwrap();
    let output = validator.wait_with_output().unwrap();
    (!output.status.success()).then(|| format!("spirv-val: {}", String::from_utf8_lossy(&output.stderr).trim()))
}

#[test]
#[ignore = "needs spirv-val"]
fn an_exponential_of_f64_is_rejected() {
    let [root, exponential] = ["sqrt", "exp"].map(|function| {
        let text =
            format!("var<storage, read_write> x: f64;\n@compute @workgroup_size(1) fn main() {{ x = {function}(x); }}");
        let (module, info) = crate::gpu::Source::default().generated(text).validate().unwrap();
        judge(&module, &info)
    });
    assert!(
        root.is_none() && exponential.as_ref().is_some_and(|said| said.contains("Exp")),
        "{root:?} {exponential:?}"
    );
}
