//! Asks Tint, the WGSL compiler in Chromium, about a list of modules.
//!
//! naga accepts a barrier that only some threads of a workgroup reach. Tint does not, and nor does Direct3D.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// Starts each line that the page logs for the test.
const MARK: &str = "jostle-says:";
/// The longest wait for any one line.
const PATIENCE: Duration = Duration::from_secs(180);

const FLAGS: [&str; 14] = [
    "--headless",
    "--enable-logging=stderr",
    "--no-first-run",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--disable-gpu-watchdog",
    "--enable-unsafe-webgpu",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-webgpu-adapter=swiftshader",
    "--use-angle=swiftshader",
];

/// It logs one line of JSON for each of `MODULES`, in hexadecimal so that the log's own quoting cannot touch it.
const SCRIPT: &str = r#"
const hex = (text) => [...new TextEncoder().encode(text)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
const say = (value) => console.log(MARK + hex(JSON.stringify(value)));
async function judge() {
    const adapter = await navigator.gpu.requestAdapter();
    const device = await adapter.requestDevice({ requiredFeatures: ["subgroups"] });
    for (const code of MODULES) {
        device.pushErrorScope("validation");
        const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
        const error = await device.popErrorScope();
        const notes = messages.filter(({ type }) => type != "warning").map((note) => [note.lineNum, note.message]);
        say({ Ok: !error ? [] : notes.length ? notes : [[0, error.message]] });
    }
}
judge().catch((error) => say({ Err: String(error) }));
"#;

/// A line of a module, counted from 1, and what Tint says about it.
pub(super) type Note = (usize, String);

/// For each module, Tint's error and the notes that explain it. None means that the module is sound.
pub(super) fn judge(modules: &[&str]) -> Vec<Vec<Note>> {
    // naga takes subgroups for granted, and rejects the line that Tint asks for.
    let enabled: Vec<String> = modules.iter().map(|text| format!("enable subgroups; {text}")).collect();
    let folder = tempfile::tempdir().unwrap();
    let script = format!("const MARK = {MARK:?};\nconst MODULES = {};{SCRIPT}", serde_json::json!(enabled));
    std::fs::write(folder.path().join("judge.js"), script).unwrap();
    let page = folder.path().join("page.html");
    std::fs::write(&page, r#"<!doctype html><meta charset="utf-8"><script src="judge.js"></script>"#).unwrap();

    let program = std::env::var_os("JOSTLE_CHROMIUM").unwrap_or("chromium".into());
    let mut command = Command::new(&program);
    command.args(FLAGS).arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
    if is_root() {
        command.arg("--no-sandbox");
    }
    command.arg(format!("file://{}", page.display())).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut browser = command
        .spawn()
        .unwrap_or_else(|error| panic!("cannot start {program:?}: {error}; run scripts/setup, or set JOSTLE_CHROMIUM"));

    let (sender, lines) = mpsc::channel();
    let log = BufReader::new(browser.stderr.take().unwrap());
    std::thread::spawn(move || log.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let mut other_lines = String::new();
    let mut next_verdict = || loop {
        let line = lines.recv_timeout(PATIENCE).map_err(|error| format!("{error}\n{other_lines}"))?;
        match line.split_once(MARK) {
            Some((_, said)) => return decode(said),
            None => other_lines += &(line + "\n"),
        }
    };
    let verdicts: Result<_, _> = modules.iter().map(|_| next_verdict()).collect();
    browser.kill().and_then(|()| browser.wait()).unwrap();
    verdicts.unwrap_or_else(|error| panic!("Chromium did not judge every module: {error}"))
}

fn decode(said: &str) -> Result<Vec<Note>, String> {
    let digits: Vec<u32> = said.chars().map_while(|digit| digit.to_digit(16)).collect();
    let bytes: Vec<u8> = digits.chunks_exact(2).map(|pair| (16 * pair[0] + pair[1]) as u8).collect();
    serde_json::from_slice(&bytes).map_err(|error| error.to_string())?
}

/// Chromium's sandbox refuses to start as root.
fn is_root() -> bool {
    #[cfg(unix)]
    // SAFETY: `geteuid` takes no arguments and cannot fail.
    return unsafe { libc::geteuid() } == 0;
    #[cfg(not(unix))]
    false
}

#[test]
#[ignore = "needs Chromium"]
fn a_barrier_after_an_early_return_is_rejected_unless_all_threads_agree() {
    let modules = ["group.x", "thread"].map(|index| {
        format!(
            "@compute @workgroup_size(64)
            fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {{
                if {index} > 9u {{ return; }}
                workgroupBarrier();
            }}"
        )
    });
    let verdicts = judge(&modules.each_ref().map(String::as_str));
    let is_barrier = |(line, note): &Note| *line == 4 && note.contains("uniform control flow");
    assert!(verdicts[0].is_empty() && verdicts[1].first().is_some_and(is_barrier), "{verdicts:?}");
}
