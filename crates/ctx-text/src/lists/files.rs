//! The files of `lists/`: `[name]` opens a list, and its entries are parted by `|` or a line break.

use std::sync::OnceLock;

/// Each language's code, with the contents of its files.
const LANGUAGES: &[(&str, &[&str])] = include!(concat!(env!("OUT_DIR"), "/languages.rs"));

/// A language that has a file of word lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Language(u8);

impl Language {
    /// English.
    pub const ENGLISH: Self = Self(0);
    /// Any language that has no file of its own.
    pub const OTHER: Self = Self(1);
    pub(crate) const COUNT: usize = LANGUAGES.len();

    /// Every language, English first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        const { assert!(Self::COUNT <= 64, "a set of languages is a `u64`") };
        (0..Self::COUNT as u8).map(Self)
    }

    /// The name of its file, such as `en`.
    pub fn code(self) -> &'static str {
        LANGUAGES[usize::from(self.0)].0
    }

    /// Its position in [`all`](Self::all), which is under 64.
    pub fn index(self) -> u8 {
        self.0
    }

    /// The entries of one of its lists, as they are written.
    pub fn entries(self, list: &str) -> impl Iterator<Item = &'static str> {
        let sections = self.sections().iter().filter(move |(name, _)| *name == list);
        let lines = sections.flat_map(|(_, body)| body.lines()).filter(|l| !l.starts_with('#'));
        lines.flat_map(|line| line.split('|')).map(str::trim_ascii).filter(|e| !e.is_empty())
    }

    /// The name and the text of each of its lists.
    pub(super) fn sections(self) -> &'static [(&'static str, &'static str)] {
        static SECTIONS: [OnceLock<Vec<(&str, &str)>>; Language::COUNT] =
            [const { OnceLock::new() }; _];
        SECTIONS[usize::from(self.0)].get_or_init(|| {
            let files = LANGUAGES[usize::from(self.0)].1.iter();
            let sections = files.flat_map(|file| {
                let opens_line = |&at: &usize| at == 0 || file.as_bytes()[at - 1] == b'\n';
                let mut end = file.len();
                let starts = memchr::memrchr_iter(b'[', file.as_bytes()).filter(opens_line);
                starts.map(move |start| &file[start + 1..std::mem::replace(&mut end, start)])
            });
            sections.filter_map(|section| section.split_once(']')).collect()
        })
    }
}
