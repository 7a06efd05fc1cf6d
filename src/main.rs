//! The `jostle` command.

#[cfg(unix)]
mod allocator;

fn main() -> std::process::ExitCode {
    // Mesa's layer that sorts the adapters, which jostle does itself, prints errors where there is no desktop session.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread has been started, so none reads the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    jostle::cli::main(&std::env::args_os().collect::<Vec<_>>()).into()
}
