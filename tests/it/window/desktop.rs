//! The real `jostle` window on a virtual X server, with a mouse, a keyboard and a look at the screen.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::common;

/// Only a test that is about to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(180);

/// A process that ends with its owner.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub struct Desktop {
    _viewer: Process,
    _server: Process,
    display: String,
    folder: tempfile::TempDir,
    statuses: Receiver<Value>,
    status: Value,
    /// A software renderer takes all cores, so windows take turns.
    _turn: MutexGuard<'static, ()>,
}

impl Desktop {
    /// Opens the text as `scene.ron` in a working folder of its own, and waits until it is drawn or refused.
    pub fn open(scene: &str) -> Self {
        Self::open_on("1440x900", scene)
    }

    /// The same, on a screen of this size.
    pub fn open_on(size: &str, scene: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("scene.ron"), scene).unwrap();
        Self::open_in(folder, size, &["scene.ron", "--device", common::device_name()])
    }

    /// Runs `jostle` with these arguments in `folder`.
    pub fn open_in(folder: tempfile::TempDir, size: &str, arguments: &[&str]) -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);

        let mut server = Command::new("Xvfb");
        server
            .args(["-displayfd", "1", "-screen", "0", &format!("{size}x24"), "-nolisten", "tcp", "-noreset", "-fbdir"])
            .arg(folder.path());
        let server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = Process(server.expect("the window tests need Xvfb; scripts/test installs it"));
        let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let display = format!(":{number}");

        let mut viewer = common::jostle();
        viewer.args(arguments).arg("--json").current_dir(&folder);
        viewer.env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", "1");
        let mut viewer = Process(viewer.stdout(Stdio::piped()).spawn().unwrap());
        let (lines, (sender, statuses)) = (BufReader::new(viewer.0.stdout.take().unwrap()).lines(), channel());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });

        let mut desktop =
            Self { _viewer: viewer, _server: server, display, folder, statuses, status: Value::Null, _turn: turn };
        desktop.wait_for("the scene", |status| status["loading"] == false && status["picture"][0] != 0);
        desktop.on_window("windowfocus --sync");
        desktop
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs xdotool's commands.
    pub fn act(&self, commands: &str) {
        common::stdout(Command::new("xdotool").args(commands.split(' ')).env("DISPLAY", &self.display));
    }

    /// Runs one of xdotool's commands on the window. `%1` stands for it, if more has to follow.
    pub fn on_window(&self, command: &str) {
        self.act(&format!("search --sync --onlyvisible --class jostle {command}"));
    }

    /// Waits until the window reports a state that passes `check`, and gives it.
    pub fn wait_for(&mut self, what: &str, check: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + PATIENCE;
        self.status = self.statuses.try_iter().last().unwrap_or(self.status.take());
        while !check(&self.status) {
            match self.statuses.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(status) => self.status = status,
                Err(RecvTimeoutError::Timeout) => panic!("waited in vain for {what}: {}", self.status),
                Err(RecvTimeoutError::Disconnected) => panic!("the viewer quit before {what}: {}", self.status),
            }
        }
        self.status.clone()
    }

    /// Waits until the screen passes `check`, and gives it.
    pub fn wait_to_see(&self, what: &str, check: impl Fn(&Screen) -> bool) -> Screen {
        eventually(what, || Some(Screen::read(&self.path("Xvfb_screen0"))).filter(&check))
    }
}

/// Asks until there is an answer.
pub fn eventually<T>(what: &str, ask: impl Fn() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(300));
    }
}

/// Every fourth pixel of every fourth row: where it is, and its colour.
pub struct Screen(Vec<([usize; 2], [u8; 3])>);

impl Screen {
    /// Xvfb keeps its screen as an XWD file.
    fn read(path: &Path) -> Self {
        let bytes = std::fs::read(path).unwrap();
        let field = |index: usize| u32::from_be_bytes(bytes[4 * index..][..4].try_into().unwrap()) as usize;
        let (start, width, height, stride) = (field(0) + 12 * field(19), field(4), field(5), field(12));
        let points = (0..height).step_by(4).flat_map(|y| (0..width).step_by(4).map(move |x| [x, y]));
        Self(
            points
                .map(|[x, y]| ([x, y], [2, 1, 0].map(|channel| bytes[start + y * stride + 4 * x + channel])))
                .collect(),
        )
    }

    /// The points whose colour passes `check`.
    pub fn find(&self, check: impl Fn([u8; 3]) -> bool) -> Vec<[usize; 2]> {
        self.0.iter().filter(|(_, color)| check(*color)).map(|&(point, _)| point).collect()
    }
}
