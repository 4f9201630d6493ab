//! A view of a folder with one more folder in it, which leaves the real one as it is.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::io::note;

/// The folders on the way to `added` are copies, and all else is a link to the real thing. What a
/// program writes beside those links, or in place of one, reaches the real folder on drop.
pub struct Overlay {
    real: PathBuf,
    view: PathBuf,
    added: PathBuf,
}

impl Overlay {
    /// Makes `view`, with the empty folder `added` in it.
    pub fn new(real: &Path, view: &Path, added: &Path) -> io::Result<Self> {
        fs::create_dir_all(view.join(added))?;
        for level in added.ancestors().skip(1) {
            for entry in fs::read_dir(real.join(level)).into_iter().flatten() {
                let path = level.join(entry?.file_name());
                if !added.starts_with(&path) {
                    std::os::unix::fs::symlink(real.join(&path), view.join(&path))?;
                }
            }
        }
        Ok(Self { real: real.into(), view: view.into(), added: added.into() })
    }

    fn hand_over(&self, path: &Path) -> io::Result<()> {
        let (from, to) = (self.view.join(path), self.real.join(path));
        let target = fs::read_link(&from).ok();
        if path == self.added || target.as_ref() == Some(&to) {
            return Ok(());
        }
        if target.is_none() && from.is_dir() {
            // One failure must not cost the other files.
            let results: Vec<_> = fs::read_dir(from)?
                .map(|entry| self.hand_over(&path.join(entry?.file_name())))
                .collect();
            return results.into_iter().collect();
        }
        // The real file may itself be a link, as to a repository of dotfiles.
        let to = to.canonicalize().unwrap_or(to);
        let folder = to.parent().unwrap_or(&self.real);
        fs::create_dir_all(folder)?;
        if let Some(target) = target {
            return std::os::unix::fs::symlink(target, to);
        }
        let copy = tempfile::NamedTempFile::new_in(folder)?;
        fs::copy(from, &copy)?;
        Ok(copy.persist(to).map(drop)?)
    }
}

impl Drop for Overlay {
    fn drop(&mut self) {
        if let Err(error) = self.hand_over(Path::new("")) {
            let real = self.real.display();
            note(&format!("warning: cannot keep all that the command wrote for {real}: {error}"));
        }
    }
}
