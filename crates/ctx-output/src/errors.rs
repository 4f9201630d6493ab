//! Lines that report a failure.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

const SIGNS: &str = "error,errors,errno,err!,fatal,fail,fails,failed,failing,failure,failures,\
    exception,panic,panicked,traceback,assertion,critical,severe,abort,aborted,killed,crashed,\
    segfault,segmentation fault,core dumped,denied,refused,rejected,forbidden,unauthorized,\
    timed out,not found,no such,not ok,cannot,can't,could not,couldn't,unable to,\
    undefined reference,out of memory,caused by,✗,✘,✕,✖,❌,\
    fehler,fehlgeschlagen,erreur,échec,Échec,échoué,errore,erro,fallo,falló,falha,falhou,\
    ошибка,Ошибка,ОШИБКА,не удалось,Не удалось,错误,錯誤,失败,失敗,エラー,오류,실패";

static MATCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .match_kind(MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::DFA))
        .build(SIGNS.split(','))
        .expect("a few short patterns fit")
});

/// Whether a line of output reports a failure. It errs towards yes: "0 errors" counts.
pub fn is_error_line(line: &str) -> bool {
    let bytes = line.as_bytes();
    let in_word =
        |at: usize| bytes.get(at).is_some_and(|b| b.is_ascii_alphanumeric() || *b == b'_');
    line.starts_with("E  ")
        || line.starts_with("E: ")
        || MATCHER.find_iter(line).any(|found| {
            let (start, end) = (found.start(), found.end());
            let ends_a_type = matches!(&bytes[start..end], b"Error" | b"Exception" | b"Failure");
            let opens = start == 0 || !in_word(start - 1) || ends_a_type;
            !bytes[start].is_ascii() || (opens && !in_word(end))
        })
}
