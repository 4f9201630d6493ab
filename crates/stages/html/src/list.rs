//! The markers of a list's items, as the page shows them, since its text may cite them.

use crate::tag::Tag;

pub struct List {
    /// The next item's number, if it has one.
    next: Option<usize>,
    /// Its `type`: digits, letters or Roman numerals.
    style: char,
}

impl List {
    pub fn of(tag: &Tag) -> Self {
        // A list that counts down starts from its length, which is not known yet.
        let next = (tag.name == "ol" && !tag.is_reversed).then(|| tag.number.unwrap_or(1));
        Self { next, style: tag.kind.chars().next().unwrap_or('1') }
    }

    /// The next item's marker, unless it is a bullet. An item may state its own number.
    pub fn marker(&mut self, stated: Option<usize>) -> Option<String> {
        let number = stated.or(self.next).filter(|_| self.next.is_some())?;
        self.next = Some(number + 1);
        let written = match (self.style.to_ascii_lowercase(), number) {
            ('a', 1..=26) => char::from(b'a' + number as u8 - 1).to_string(),
            ('i', 1..=39) => {
                let units = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
                "x".repeat(number / 10) + units[number % 10]
            }
            _ => number.to_string(),
        };
        Some(if self.style.is_uppercase() { written.to_uppercase() } else { written } + ". ")
    }
}
