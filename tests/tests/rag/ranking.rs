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
