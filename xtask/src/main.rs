//! Project chores, run as `cargo xtask <task>`.

#[cfg(unix)]
mod bench;
mod dict;
mod dist;
mod generated;
mod prices;
mod stage_reference;

use std::path::Path;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Project chores for ctxpress")]
enum Task {
    /// Time every feature through every interface
    #[cfg(unix)]
    Bench(bench::Args),
    /// Generate the built-in dictionaries from their source lists
    Dict(dict::Args),
    /// Build the archive of the command and the Python wheel
    Dist(dist::Args),
    /// Generate the built-in price list from a public table
    Prices(prices::Args),
    /// Generate the stage reference from the registry
    Docs {
        /// Write nothing, and fail if it is out of date
        #[arg(long)]
        check: bool,
    },
}

/// The workspace's root folder.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies inside the workspace")
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        #[cfg(unix)]
        Task::Bench(args) => bench::run(&args),
        Task::Dict(args) => dict::run(&args),
        Task::Dist(args) => dist::run(&args),
        Task::Prices(args) => prices::run(&args),
        Task::Docs { check } => stage_reference::run(check),
    }
}
