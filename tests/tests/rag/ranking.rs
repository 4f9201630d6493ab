//! Which passages and sentences a question keeps.

use ctx_tests::compress;
use ctxpress::{Hit, Pruned};

use crate::{PASSAGES, QUESTION, each, rag, thinned, user};

#[test]
fn a_task_on_all_the_text_or_a_question_in_other_words_cuts_nothing() {
    let passages = each(|_, _, text| text.into()).join("\n\n");
    for task in [
        "Summarise this.",
        "Translate the film notes into German.",
        "What are the main points on glaciers?",
        "Résume les notes sur Night Harbour.",
        "Which of the documents do not mention Night Harbour?",
        "Which prices are given besides tram fares?",
        "¿Quién dirigió esa película antigua?",
    ] {
        let request = user([format!("{passages}\n\n{task}")]);
        assert_eq!(compress(&rag("high"), &request), request, "{task}");
    }
}

#[test]
fn an_answer_keeps_what_qualifies_it() {
    let best = "Refund policy for annual plans: a refund of an annual plan is requested in the billing page, \
        and the refund for annual plans is paid to the card.";
    let answer = "Our company was founded long ago. Customers may get a refund on annual plans \
        within 30 days. Processing takes a while. Offices close on Friday and stay shut until the Monday after. Ask as early as you can manage to.";
    for qualifier in [
        " However, resellers set their own terms.",
        " Enterprise contracts are not eligible.",
        "\n[^1]: Less a handling fee of 40 euros.",
        "\n\n† Less a handling fee of 40 euros.",
    ] {
        let passage = format!("{answer}{qualifier}");
        let output = thinned("", &[best, &passage], "Can I get a refund on an annual plan?");
        assert!(output.contains(qualifier.trim()) && output.contains("30 days"), "{output}");
    }
}

#[test]
fn a_correction_and_the_other_steps_stay() {
    let correction = "Correction: the figure should read 4 mg.";
    let passages = ["The daily dose of Veltrazine is 40 mg.", correction];
    assert!(thinned("", &passages, "What is the daily dose of Veltrazine?").contains(correction));
    let best = "To reset the router password, open the reset page.";
    let steps =
        "1. Unplug the power.\n2. Wait a minute.\n3. Hold the password reset button on the router.";
    let passage = format!("Router notes\nTo reset it:\n{steps}");
    assert!(thinned("", &[best, &passage], "How do I reset the router password?").contains(steps));
}

fn positions(kept: &[Pruned]) -> Vec<usize> {
    kept.iter().map(|passage| passage.index).collect()
}

#[test]
fn the_top_hit_stays_whole_though_it_shares_no_word_with_the_question() {
    let top = "Cancelling. A booking can be withdrawn until noon. The deposit is then repaid.";
    let rival = "Bring money for the boat that takes walkers back.";
    let output = thinned("", &[top, rival], "How do I get my money back?");
    assert!(output.contains(top), "{output}");
}

#[test]
fn a_question_that_counts_lists_or_compares_keeps_every_candidate() {
    let states =
        ["is late", "is late again", "has not turned up", "came on time", "is still missing"];
    let parcel =
        |(state, n)| format!("Parcel P{n}0 left the depot by van, signed for by Ida. It {state}.");
    let parcels: Vec<String> = states.into_iter().zip(1..).map(parcel).collect();
    let parcels: Vec<&str> = parcels.iter().map(String::as_str).collect();
    for question in [
        "How many parcels are late?",
        "How many are late?",
        "Which parcels are late?",
        "List late parcels.",
        "What is the total that is late?",
    ] {
        let output = thinned("", &parcels, question);
        assert!(parcels.iter().all(|parcel| output.contains(parcel)), "{question}\n{output}");
    }
    assert!(!thinned("", &parcels, "Who signed for P20?").contains("wild yeast"));
}

#[test]
fn titles_and_scores_count() {
    let plain = PASSAGES.map(|(_, text)| Hit { text, ..Hit::default() });
    let kept = |hits: &[Hit<'_>]| positions(&rag("high").prune_hits(hits, QUESTION, None));
    assert_eq!(kept(&plain), [0, 1, 3]);
    let mut titled = plain;
    titled[5].title = Some("Night Harbour");
    assert_eq!(kept(&titled), [0, 1, 3, 5]);
    let mut scored = plain;
    for (hit, score) in scored.iter_mut().zip([0.5, 0.4, 0.1, 0.3, 0.9, f64::NAN, 0.2]) {
        hit.score = Some(score);
    }
    assert_eq!(kept(&scored), [0, 1, 3, 4]);
    assert_eq!(kept(&[]), [0; 0]);
}

/// Whether `medium` keeps the last of these passages, which follow the usual ones, and cuts another.
fn medium_keeps(added: &[&str], question: &str) -> bool {
    let texts = PASSAGES.iter().map(|(_, text)| text).chain(added).zip(1..);
    let passages: Vec<_> = texts.map(|(text, number)| format!("[{number}] {text}")).collect();
    let request = user([format!("{}\n\nQuestion: {question}", passages.join("\n\n"))]);
    let output = ctx_tests::strings(&compress(&rag("medium"), &request));
    assert!(output.contains("omitted]"), "{output}");
    output.contains(added[added.len() - 1])
}

#[test]
fn a_note_that_changes_an_answer_or_a_passage_that_is_cited_stays() {
    let (fare, idle) = (
        "What does a tram ticket cost?",
        "The board met twice in June, in the old hall by the river.",
    );
    assert!(medium_keeps(&["Since May this has been raised to 2.90, as the board decided."], fare));
    assert!(medium_keeps(&["Pensioners are exempt, and only show their card at the door."], fare));
    assert!(medium_keeps(&[idle], "What does [8] say about a tram ticket?"));
    assert!(!medium_keeps(&[idle], fare));
}

#[test]
fn a_count_keeps_a_record_that_differs_in_its_words_and_numbers() {
    let records = [
        "The Berlin depot opened in 2011 and has 120 drivers.",
        "The Osaka yard opened in 2025 and has 300 staff.",
    ];
    assert!(medium_keeps(&records, "How many depots are there?"));
}

#[test]
fn a_second_question_in_other_words_cuts_nothing() {
    let passages = each(|_, _, text| text.into()).join("\n\n");
    let request = user([format!("{passages}\n\n{QUESTION} And is zumba hard?")]);
    assert_eq!(compress(&rag("high"), &request), request);
}

#[test]
fn a_german_word_is_found_inside_a_compound() {
    let answer = "[4] Der Urlaubsanspruch ist 30 Tage, und der Resturlaub verfällt im März.";
    let passages = [
        "[1] Die Mitarbeiter beantragen den Urlaub über das Portal, und die Leitung entscheidet.",
        "[2] Die Kantine ist von elf bis zwei geöffnet, und das Essen ist nicht teuer.",
        "[3] Der Parkplatz ist hinter dem Haus, und die Schranke ist in der Nacht zu.",
        answer,
    ];
    let request =
        user([format!("{}\n\nWie viel Urlaub haben Mitarbeiter?", passages.join("\n\n"))]);
    let output = ctx_tests::strings(&compress(&rag("medium"), &request));
    assert!(output.contains(answer) && !output.contains("Kantine"), "{output}");
}
