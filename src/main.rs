//! The `jostle` command.

fn main() -> std::process::ExitCode {
    jostle::cli::main()
}
