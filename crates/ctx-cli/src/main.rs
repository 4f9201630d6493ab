//! The `ctxpress` command.

fn main() -> std::process::ExitCode {
    ctx_cli::run(std::env::args_os()).into()
}
