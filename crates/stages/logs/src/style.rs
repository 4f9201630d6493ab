//! Tells styles that decorate a text from those without which it says something else.

use vte::Params;

const RED: u16 = 31;
const GREEN: u16 = 32;
const STRUCK_OUT: u16 = 9;

/// Follows the colour of each character.
#[derive(Default)]
pub struct Style {
    /// Whether text was struck out, or a red word ran into a green one, as in a diff of words.
    pub has_meaning: bool,
    colour: u16,
    after_red_word: bool,
}

impl Style {
    pub fn set(&mut self, params: &Params) {
        for code in params.iter().map(|param| param[0]) {
            match code {
                STRUCK_OUT => self.has_meaning = true,
                0 | 30..=37 | 39 => self.colour = code,
                90..=97 => self.colour = code - 60,
                // What follows are the numbers of a colour, and no codes.
                38 | 48 | 58 => return self.colour = 0,
                _ => {}
            }
        }
    }

    pub fn print(&mut self, character: char) {
        let is_in_word = |colour| self.colour == colour && character.is_alphanumeric();
        let (is_red, is_green) = (is_in_word(RED), is_in_word(GREEN));
        self.has_meaning |= self.after_red_word && is_green;
        self.after_red_word = is_red;
    }
}
