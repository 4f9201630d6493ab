//! Tells styles that decorate a text from those without which it says something else.

use vte::Params;

const RED: u16 = 31;
const GREEN: u16 = 32;
const STRUCK_OUT: u16 = 9;

/// Follows the colour of each character.
#[derive(Default)]
pub struct Style {
    /// Whether text was struck out, a red word ran into a green one, as in a diff of words, or one
    /// symbol was both red and green, as a status light is.
    pub has_meaning: bool,
    colour: u16,
    after_red_word: bool,
    /// The last symbol in red, and the last in green.
    symbols: [Option<char>; 2],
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
        // Bars of progress and spinners change colour too.
        let is_drawing = matches!(character, '\u{2500}'..='\u{259f}' | '\u{2800}'..='\u{28ff}');
        let is_symbol = !character.is_ascii() && !character.is_alphanumeric() && !is_drawing;
        if let Some(at) = [RED, GREEN].iter().position(|it| is_symbol && *it == self.colour) {
            self.symbols[at] = Some(character);
            self.has_meaning |= self.symbols[0] == self.symbols[1];
        }
    }
}
