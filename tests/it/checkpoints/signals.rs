//! Signals, and terminals that hang up.

use std::process::{Child, Command};

use super::{OUTPUTS, RESUME, STAGES, assert_as_if_unbroken, last_logged_step};
use crate::common;
use crate::workspace::{FLUID, Workspace, steps, under_way};

const ENDLESS: &str = "--out broken --steps 1000000";

/// With no checkpoint due after step 0.
fn workspace() -> Workspace {
    Workspace::new(FLUID, STAGES, &OUTPUTS.replace("every: 11", "every: 1000000"))
}

/// `command` with SIGHUP ignored or not, whatever the tests were started with.
fn on_hangup(mut command: Command, action: libc::sighandler_t) -> Command {
    let set = move || {
        // SAFETY: the action is one of the two that need no handler.
        unsafe { libc::signal(libc::SIGHUP, action) };
        Ok(())
    };
    // SAFETY: `signal` may be called between fork and exec.
    unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, set) };
    command
}

fn send(signal: &str, child: &Child) {
    common::stdout(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]));
}

#[track_caller]
fn assert_saved_at_its_last_step(workspace: &Workspace) {
    let reached = last_logged_step(workspace);
    let (rows, summary) = workspace.run(&format!("{RESUME} --steps {}", reached + 9));
    assert!(reached > 0 && steps(&rows)[0] == reached);
    assert_as_if_unbroken(workspace, &summary);
}

#[test]
fn a_signal_leaves_a_checkpoint_of_the_last_step() {
    for signal in ["INT", "TERM", "HUP", "USR1", "USR2", "XCPU"] {
        let workspace = workspace();
        let child = under_way(on_hangup(workspace.command(ENDLESS), libc::SIG_DFL), 2);
        send(signal, &child);
        let output = child.wait_with_output().unwrap();
        assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("--resume"));
        assert_saved_at_its_last_step(&workspace);
    }
}

#[test]
fn under_nohup_a_hangup_changes_nothing() {
    let workspace = workspace();
    let mut child = under_way(on_hangup(workspace.command("--out broken --steps 200"), libc::SIG_IGN), 1);
    send("HUP", &child);
    assert!(child.wait().unwrap().success());
    assert_eq!(last_logged_step(&workspace), 200);
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_outlives_its_terminal_and_saves_itself_on_the_hangup() {
    use std::fs::File;
    use std::io::{BufRead, BufReader};
    use std::os::fd::{AsRawFd, FromRawFd};

    let terminal = File::options().read(true).write(true).open("/dev/ptmx").unwrap();
    // SAFETY: the descriptor is open, and the one that the ioctl gives has no other owner.
    let screen = unsafe {
        libc::unlockpt(terminal.as_raw_fd());
        let screen =
            libc::ioctl(terminal.as_raw_fd(), libc::TIOCGPTPEER, libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC);
        assert!(screen >= 0);
        File::from_raw_fd(screen)
    };
    let workspace = workspace();
    let mut command = on_hangup(workspace.command(ENDLESS), libc::SIG_DFL);
    let mut child = command.stdout(screen.try_clone().unwrap()).stderr(screen).spawn().unwrap();
    drop(command);
    BufReader::new(terminal).read_line(&mut String::new()).unwrap();
    let closed_at = last_logged_step(&workspace);
    while last_logged_step(&workspace) < closed_at + 20 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    send("HUP", &child);
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_saved_at_its_last_step(&workspace);
}
