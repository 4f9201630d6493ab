//! Removes white space and needless escapes.

use super::{Node, Shape, keys, name, names_file, parse};

/// JSON in a string in JSON in a string is common. More levels than this are not.
const MAX_UNWRAPS: usize = 4;

/// The same JSON on one line.
pub fn minify(root: &Node<'_>) -> String {
    let mut minifier = Minifier::default();
    minifier.value(false, root, 0);
    minifier.out
}

/// Like [`minify`], with nested JSON unwrapped. `None` if the document uses a reserved key.
pub fn minify_unwrapped(root: &Node<'_>) -> Option<String> {
    let mut minifier = Minifier::default();
    minifier.value(false, root, MAX_UNWRAPS);
    (!minifier.has_reserved_key).then_some(minifier.out)
}

#[derive(Default)]
struct Minifier {
    out: String,
    has_reserved_key: bool,
}

impl Minifier {
    fn value(&mut self, may_be_file: bool, node: &Node<'_>, unwraps: usize) {
        match &node.shape {
            Shape::Scalar if !node.raw.contains('\\') => self.out.push_str(node.raw),
            Shape::Scalar => {
                if unwraps == 0 || self.nested(may_be_file, node, unwraps).is_none() {
                    self.string(node.raw);
                }
            }
            Shape::Array(items) => {
                self.out.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.out.push_str(if index == 0 { "" } else { "," });
                    self.value(may_be_file, item, unwraps);
                }
                self.out.push(']');
            }
            Shape::Object(members) => {
                let names_file = names_file(members);
                self.out.push('{');
                for (index, (key, value)) in members.iter().enumerate() {
                    self.out.push_str(if index == 0 { "" } else { "," });
                    let start = self.out.len();
                    self.string(key);
                    self.has_reserved_key |= keys::is_reserved(&self.out[start..]);
                    self.out.push(':');
                    let holds_file = matches!(name(key), "content" | "contents" | "source");
                    self.value(names_file || holds_file, value, unwraps);
                }
                self.out.push('}');
            }
        }
    }

    fn nested(&mut self, may_be_file: bool, node: &Node<'_>, unwraps: usize) -> Option<()> {
        let likely = node.raw.len() >= 48 && matches!(node.raw.as_bytes()[1], b'{' | b'[');
        let text = likely.then(|| node.string())??;
        // Laid-out JSON beside a path or under such a key is a file's text, which the agent may edit.
        let is_file = may_be_file && text.contains('\n');
        let inner = parse(&text).filter(|_| !is_file)?;
        self.out.extend(["{", keys::NESTED, ":"]);
        self.value(false, &inner, unwraps - 1);
        self.out.push('}');
        Some(())
    }

    fn string(&mut self, raw: &str) {
        let mut rest = raw;
        while let Some(at) = rest.find('\\') {
            self.out.push_str(&rest[..at]);
            rest = &rest[at..];
            let length = match (rest.as_bytes()[1], readable(rest)) {
                (b'/', _) => {
                    self.out.push('/');
                    2
                }
                (_, Some((character, length))) => {
                    self.out.push(character);
                    length
                }
                _ => {
                    self.out.push_str(&rest[..2]);
                    2
                }
            };
            rest = &rest[length..];
        }
        self.out.push_str(rest);
    }
}

/// The character that a text's opening `\u` escape spells and the escape's length, if the character
/// is safe and visible when written out.
fn readable(text: &str) -> Option<(char, usize)> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let character = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?.ok()?;
    let invisible = character.is_control()
        || (character.is_whitespace() && character != ' ')
        || matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}')
        || matches!(character, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..);
    // Written out, `</` could close a tag that the result stands in.
    let closes_tag =
        character == '<' && (text[6..].starts_with('/') || text[6..].starts_with("\\/"));
    let needs_escape = invisible || closes_tag || matches!(character, '"' | '\\');
    (!needs_escape).then(|| (character, 6 * character.len_utf16()))
}
