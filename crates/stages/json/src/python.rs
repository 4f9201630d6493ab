//! Python's `repr` of dicts and lists, as JSON.

use ctx_output::json;

/// The JSON for a literal, unless it holds what JSON cannot say: a tuple, a set, an object.
pub fn to_json(literal: &str) -> Option<String> {
    let mut out = String::with_capacity(literal.len());
    let mut rest = literal;
    while let Some(at) = rest.find(['\'', '"', 'T', 'F', 'N']) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let words = [("True", "true"), ("False", "false"), ("None", "null")];
        rest = match words.iter().find(|(python, _)| rest.starts_with(python)) {
            Some((python, json)) => {
                out.push_str(json);
                &rest[python.len()..]
            }
            None => string(rest, &mut out)?,
        };
    }
    out.push_str(rest);
    json::parse(&out).is_some().then_some(out)
}

/// Converts the string that `text` starts with, and returns what follows it.
fn string<'a>(text: &'a str, out: &mut String) -> Option<&'a str> {
    let mut characters = text.chars();
    let quote = characters.next().filter(|quote| matches!(quote, '\'' | '"'))?;
    out.push('"');
    loop {
        match characters.next()? {
            closing if closing == quote => break,
            '"' => out.push_str("\\\""),
            '\\' => match characters.next()? {
                '\'' => out.push('\''),
                'x' => out.push_str("\\u00"),
                escaped => out.extend(['\\', escaped]),
            },
            other => out.push(other),
        }
    }
    out.push('"');
    Some(characters.as_str())
}
