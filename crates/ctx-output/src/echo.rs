//! Text that a call carries, which its result may show again.

use std::borrow::Cow;
use std::ops::Range;

use ctx_core::{Call, Part};

use crate::gutter;
use crate::json::{self, Node};

/// The call's arguments that have several lines, each with its key.
pub fn written_texts(call: &Call) -> Vec<(&str, Cow<'_, str>)> {
    fn collect<'a>(key: &'a str, node: &Node<'a>, texts: &mut Vec<(&'a str, Cow<'a, str>)>) {
        texts.extend(node.string().filter(|text| text.contains('\n')).map(|text| (key, text)));
        node.members().iter().for_each(|(key, value)| collect(json::name(key), value, texts));
        node.items().iter().for_each(|item| collect(key, item, texts));
    }
    let mut texts = Vec::new();
    if call.arguments.contains("\\n") {
        json::parse(&call.arguments).inspect(|arguments| collect("", arguments, &mut texts));
    }
    texts
}

/// Whether the result's lines in this range stand in its call's arguments, one after another.
pub fn echoes_call(part: &Part, range: Range<usize>) -> bool {
    let Some(call) = part.output.as_ref().and_then(|output| output.call.as_ref()) else {
        return false;
    };
    let Some(lines) = gutter::contents_in(part, range.clone()).map(|it| it.join("\n")) else {
        return false;
    };
    !part.text.has_marker(range)
        && written_texts(call).iter().any(|(_, text)| text.contains(&lines))
}
