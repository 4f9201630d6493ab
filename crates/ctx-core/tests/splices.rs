//! Splices, and what a text knows of its original afterwards.

use ctx_core::{Amount, PieceKind, Splice, Text};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn text(string: &str) -> Text {
    Text::new(string.into(), 0)
}

fn edit(text: &Text, splices: impl Into<Vec<Splice>>) -> Text {
    text.spliced(splices.into(), false, str::len).expect("the ranges are valid")
}

fn find(text: &str, piece: &str) -> std::ops::Range<usize> {
    let at = text.find(piece).expect("it is there");
    at..at + piece.len()
}

#[test]
fn a_gap_is_counted_in_the_original() {
    let log = text("start\nping 1\nping 2\nping 3\nidle\nend\n");
    let folded = edit(&log, [Splice::text(find(&log, "ping 1\nping 2\nping 3"), "3 × ping")]);
    let cut = edit(&folded, [Splice::gap(find(&folded, "3 × ping\n"), Amount::Lines)]);
    assert_eq!(&*cut, "start\n[3 lines omitted]\nidle\nend\n");
    let cut = edit(&cut, [Splice::gap(find(&cut, "idle\n"), Amount::Lines)]);
    assert_eq!(&*cut, "start\n[4 lines omitted]\nend\n");
    assert!(folded.is_whole() && !cut.is_whole());
}

#[test]
fn a_look_alike_is_one_line_of_text() {
    let log = text("a\n[500 lines omitted]\nb\nc");
    assert_eq!(log.gaps().count(), 0);
    assert_eq!(&*edit(&log, [Splice::gap(0..24, Amount::Lines)]), "[3 lines omitted]\nc");
}

#[test]
fn a_whole_new_text_keeps_the_markers() {
    let said = text("We left. It rained all day. In order to rest, we sat.");
    let cut = edit(&said, [Splice::gap(find(&said, "It rained all day."), Amount::Words)]);
    let reworded = edit(&cut, [Splice::text(0..cut.len(), cut.replace("In order to", "To"))]);
    assert_eq!(&*reworded, "We left. [4 words omitted] To rest, we sat.");
    assert_eq!(reworded.gaps().next().unwrap().0, find(&reworded, "[4 words omitted]"));
    assert_eq!(&*edit(&cut, [Splice::text(0..cut.len(), "Gone.")]), "Gone.\n[4 words omitted]");
    assert_eq!(*edit(&cut, [Splice::text(find(&cut, "4"), "9")]), *cut);
}

#[test]
fn markers_among_json_are_json() {
    let list = text("[1,2,3,4]");
    let gaps = [Splice::gap(3..4, Amount::Items(1)), Splice::gap(5..6, Amount::Items(1))];
    assert_eq!(&*edit(&list, gaps), r#"[1,"[2 items omitted]",4]"#);
    let gap = Splice::gap_of(1..6, Amount::Fields(1), "\"a]\n");
    assert_eq!(&*edit(&text(r#"{"a":1}"#), [gap]), r#"{"$omitted":"[1 field omitted: 'a) ]"}"#);
}

#[test]
fn unspaced_prose_is_counted_in_characters_and_ids_follow_the_original() {
    let said = text("今天下雨。明天晴。");
    let cut = said.spliced(vec![Splice::gap(0..15, Amount::Words)], true, str::len).unwrap();
    assert_eq!(*cut, format!("[5 characters omitted; recall {}]明天晴。", said.recall_id()));
    assert_eq!(cut.recall_id(), said.recall_id());
}

#[test]
fn bad_ranges_are_refused() {
    let refused = |splices| text("aé b").spliced(splices, false, str::len).is_none();
    assert!(refused(vec![Splice::text(0..2, "")]) && refused(vec![Splice::text(4..9, "")]));
    assert!(refused(vec![Splice::text(0..3, ""), Splice::text(1..4, "")]));
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn all_between_pieces_is_the_original(
        start in "([abé]{1,3}[ \n,]){0,12}",
        rounds in prop::collection::vec(prop::collection::vec((0..9usize, 0..9usize, 0..5u8, "[aé \n]{0,4}"), 0..4), 0..5),
    ) {
        let mut now = text(&start);
        for round in rounds {
            let mut at = 0;
            let splices: Vec<Splice> = round.into_iter().map(|(skip, length, kind, new)| {
                let start = now.floor_char_boundary(at + skip);
                at = now.floor_char_boundary(start + length);
                match kind {
                    0 => Splice::gap(start..at, Amount::Lines),
                    1 => Splice::gap(start..at, Amount::Words),
                    2 => Splice::gap(start..at, Amount::Items(1)),
                    _ => Splice::text(start..at, new),
                }
            }).collect();
            now = edit(&now, splices);
            let (mut at, mut source) = (0, 0);
            for piece in now.pieces() {
                prop_assert_eq!(&now[at..piece.range.start], &start[source..piece.source.start.max(source)]);
                if let PieceKind::Gap(omitted) = &piece.kind {
                    prop_assert_eq!(&now[piece.range.clone()], omitted.spell(None));
                }
                (at, source) = (piece.range.end, piece.source.end.max(source));
            }
            prop_assert_eq!(&now[at..], &start[source..]);
        }
    }
}
