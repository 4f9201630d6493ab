use crate::{OptionSpec, Options, Stage, StageError};

/// All that is known about a stage before it is built. Listing, validation and the reference docs
/// come from it. Register one with [`inventory::submit!`].
#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    /// Its name in pipelines, in snake case.
    pub name: &'static str,
    /// One sentence on what it does.
    pub summary: &'static str,
    /// A text before and after.
    pub example: (&'static str, &'static str),
    /// What it never touches.
    pub keeps: &'static str,
    /// What can be lost.
    pub loses: &'static str,
    /// Its options, apart from `aggressiveness`, which every stage has.
    pub options: &'static [OptionSpec],
    /// Builds it, once for each pipeline. Costly set-up should wait for first use.
    pub build: fn(&Options) -> Result<Box<dyn Stage>, StageError>,
}

inventory::collect!(Descriptor);

/// Every stage linked into the program, sorted by name, since link order varies between builds.
pub fn registered() -> Vec<&'static Descriptor> {
    let mut all: Vec<_> = inventory::iter::<Descriptor>().collect();
    all.sort_by_key(|descriptor| descriptor.name);
    all
}
