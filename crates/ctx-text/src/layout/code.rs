//! Tells unfenced code, data, logs and diffs from prose, a line at a time.

use crate::scan::{any_of, marks};

/// Whether this line, taken alone, is code, data, a command, a log record or part of a diff.
pub fn looks_like_code(line: &str) -> bool {
    let body = line.trim_ascii();
    // Most prose is settled here: no rule below takes a sentence that opens with a plain word.
    if matches!(body.as_bytes(), [b'A'..=b'Z', b'a'..=b'z', ..])
        && ends_sentence(body)
        && !body.starts_with("File ")
        && !body.starts_with("Traceback ")
    {
        return false;
    }
    let first = body.split_ascii_whitespace().next().unwrap_or("");
    let rest = body[first.len()..].trim_ascii_start();
    !body.is_empty()
        && (opens_like_code(body, first, rest)
            || is_statement(body, first, rest)
            || is_log_record(body, first)
            || has_code_punctuation(body))
}

/// Whether this trimmed line is plainly part of a sentence, and so ends a run of code.
pub(super) fn reads_as_prose(body: &str) -> bool {
    let words = body.trim_start_matches("**");
    let Some(first) = words.chars().next().filter(|first| first.is_alphabetic()) else {
        return body.starts_with(['¿', '¡', '“']);
    };
    let spaces = words.bytes().filter(|&byte| byte == b' ').take(6).count();
    let capitalised = first.is_uppercase() && !words[first.len_utf8()..].starts_with(is_shouted);
    !first.is_ascii()
        || words.len() < body.len()
        || spaces >= 6
        || (spaces >= 1 && ends_sentence(body))
        || (capitalised && (spaces >= 3 || ends_sentence(body) || body.ends_with(':')))
}

fn is_shouted(letter: char) -> bool {
    letter.is_ascii_uppercase() || letter == '_'
}

fn ends_sentence(body: &str) -> bool {
    body.ends_with(['.', '?', '!', '。', '？', '！', '：'])
}

fn is_identifier(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic() || matches!(first, '_' | '$'))
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$[]'\"->:!".contains(&byte))
}

fn opens_like_code(body: &str, first: &str, rest: &str) -> bool {
    let terse = || !ends_sentence(body) && rest.split_ascii_whitespace().nth(3).is_none();
    let punctuated = || !ends_sentence(body) && rest.contains(['=', '(', '{', ';', '<']);
    match first {
        "$" | ">>>" | "@@" | "+++" | "#include" | "#define" | "#pragma" | "#ifndef" | "#endif"
        | "<?php" | "else:" | "try:" | "except:" | "finally:" | "elif" | "esac" | "fi" => true,
        "---" => rest.contains('/') && terse(),
        "diff" => rest.starts_with('-'),
        "Traceback" => rest.starts_with("(most"),
        "File" => rest.starts_with('"') && rest.contains("\", line "),
        "at" => terse() && rest.contains(':') && rest.ends_with(')'),
        "import" | "package" | "namespace" | "using" if body.ends_with([';', '\'', '"']) => true,
        "import" | "package" | "namespace" => terse(),
        "from" => rest.split(' ').nth(1) == Some("import"),
        "class" | "except" | "with" | "for" | "while" | "if" => {
            body.ends_with(':') && (terse() || punctuated())
        }
        "def" | "fn" | "func" | "function" | "pub" | "let" | "const" | "var" | "val" | "public"
        | "private" | "static" | "void" | "int" | "async" | "await" | "export" | "local"
        | "return" | "raise" | "assert" | "Dim" | "Sub" => punctuated(),
        "SELECT" | "INSERT" | "UPDATE" | "DELETE" | "CREATE" | "ALTER" | "FROM" | "WHERE"
        | "RUN" | "COPY" | "GET" | "POST" | "sudo" | "pip" | "npm" | "npx" | "git" | "cargo"
        | "docker" | "kubectl" | "curl" | "apt" | "apt-get" | "cd" | "ls" | "echo" | "mkdir"
        | "rm" | "grep" | "chmod" | "ssh" => !rest.is_empty() && !ends_sentence(body),
        _ => match body.as_bytes() {
            [b'/', b'/' | b'*', ..] | [b'*', b'/', ..] | [b'#', b'!' | b'[', ..] => true,
            [b'}' | b']' | b')', ..] | [b'{'] | [b'['] | [b'{' | b'[', b'"' | b'{', ..] => true,
            [b'<', b'/' | b'!' | b'?' | b'a'..=b'z' | b'A'..=b'Z', .., b'>'] => true,
            [b'"' | b'\'', ..] => first.ends_with("\":") || first.ends_with("':"),
            [b'@', b'a'..=b'z' | b'A'..=b'Z', ..] => rest.is_empty() || first.contains('('),
            _ => false,
        },
    }
}

/// An assignment, a call, or a key of a configuration file.
fn is_statement(body: &str, first: &str, rest: &str) -> bool {
    if ends_sentence(body) {
        return false;
    }
    let name = first.split(['(', '=']).next().unwrap_or(first);
    let after = &first[name.len()..];
    let assigns = ["= ", "+= ", "-= ", ":= ", "<- "].iter().any(|sign| rest.starts_with(sign));
    let is_key = first.ends_with(':')
        && first.starts_with(|letter: char| letter.is_ascii_lowercase())
        && !rest.contains(' ');
    is_identifier(name)
        && (assigns
            || is_key
            || after.starts_with('=')
            || (after.starts_with('(') && body.ends_with([')', ';', ',', '(', ':'])))
}

fn is_log_record(body: &str, first: &str) -> bool {
    let stamp = body.trim_start_matches('[').as_bytes();
    let fits = |pattern: &[u8]| {
        stamp.len() >= pattern.len()
            && pattern.iter().zip(stamp).all(|(want, byte)| match want {
                b'0' => byte.is_ascii_digit(),
                b'?' => !byte.is_ascii_digit(),
                _ => want == byte,
            })
    };
    let level = || first.trim_start_matches('[').split([']', ':']).next().unwrap_or(first);
    match stamp {
        [b'0'..=b'9', ..] => fits(b"0000?00?00?00:00") || fits(b"00:00:00"),
        [_, b'A'..=b'Z', ..] => {
            matches!(level(), "TRACE" | "DEBUG" | "INFO" | "WARN" | "ERROR" | "FATAL")
        }
        _ => false,
    }
}

fn has_code_punctuation(body: &str) -> bool {
    if body.ends_with(['{', '[', '(']) || body.ends_with(" \\") || body.ends_with(");") {
        return true;
    }
    if ends_sentence(body) {
        return false;
    }
    // Inline code is how prose mentions code, so it is no evidence.
    let (mut symbols, mut is_inline) = (0, false);
    for at in marks(body.as_bytes(), |[byte]| any_of(byte, b"`{}=;<>\\")) {
        let is_tick = body.as_bytes()[at] == b'`';
        is_inline ^= is_tick;
        symbols += usize::from(!is_tick && !is_inline);
    }
    let terminated = body.ends_with(';') && (symbols > 1 || body.split(' ').nth(3).is_none());
    terminated || (symbols >= 3 && symbols * 16 >= body.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_lines_are_recognised() {
        for line in [
            "def total(items):",
            "x = in_order_to(3)",
            "print(\"in order to\")",
            "SELECT name FROM users",
            "  \"key\": \"due to the fact that\",",
            "2024-01-02 10:00:01 starting in order to serve",
            "replicas: 3",
            "import { parse } from 'csv-parse';",
            "for (int i = 0; i < n; i++) {",
            "git commit -m 'utilize the cache'",
            "<p>Thank you very much.</p>",
        ] {
            assert!(looks_like_code(line), "{line}");
        }
    }

    #[test]
    fn prose_about_code_is_prose() {
        for line in [
            "Call `f(x); g = {a}` first",
            "let me know if it works (or not).",
            "if you want it, say so",
            "We met at 10:00:00 and it rained;",
            "import duties went up by a lot last year",
        ] {
            assert!(!looks_like_code(line), "{line}");
        }
    }
}
