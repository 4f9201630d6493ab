//! The `ctxpress` command, built where the tests can find it.

fn main() -> std::process::ExitCode {
    ctx_cli::run(std::env::args_os()).into()
}
