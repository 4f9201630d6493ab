//! Seeded property tests of the guarantees and of cache-stable mode, in every format.

mod cache;
mod formats;
mod generate;
mod hostile;
mod reasoning;
mod recall;

use std::sync::LazyLock;

use ctx_tests::{compress, manager, seeded, strings};
use ctxpress::{CacheMode, ContextManager, Error};
use proptest::prelude::*;
use serde_json::Value;

use crate::formats::{Format, SYSTEM, format, found};
use crate::generate::{CODE, ERROR, Script, Step, script};

static PRESETS: LazyLock<[ContextManager; 3]> =
    LazyLock::new(|| ["low", "medium", "high"].map(|preset| manager(preset, |_| {})));

fn any_manager(presets: std::ops::Range<usize>) -> impl Strategy<Value = ContextManager> {
    let cache = prop::sample::select(&[CacheMode::Stable, CacheMode::Off][..]);
    (presets, cache).prop_map(|(preset, cache)| {
        PRESETS[preset].with(|settings| settings.cache = Some(cache)).unwrap()
    })
}

/// Guarantees 1, 2, 3, 6 and 7, which hold whatever the stages do.
fn assert_sound(format: Format, script: &Script, manager: &ContextManager) -> Result<Value, Error> {
    let input = format.write(script);
    let done = manager.compress(&input.to_string())?;
    let output: Value = serde_json::from_str(&done.request).unwrap();
    format.assert_sendable(&output);
    for (key, value) in input.as_object().unwrap().iter().filter(|(key, _)| *key != format.list()) {
        assert_eq!(&output[key], value);
    }
    assert_eq!(found(&output, &|_, text| text.contains("You run the plant")), [SYSTEM]);
    let (before, after) = (format.messages(&input), format.messages(&output));
    assert_eq!(done.kept_messages.len(), after.len());
    for (kept, at) in after.iter().zip(&done.kept_messages) {
        let fixed = |message| {
            found(message, &|key, _| {
                [
                    "role",
                    "name",
                    "arguments",
                    "path",
                    "cmd",
                    "encrypted_content",
                    "thoughtSignature",
                ]
                .contains(&key)
            })
        };
        assert_eq!(fixed(kept), fixed(&before[*at]));
    }
    if let Some(Step::Calls { tools, .. }) = script.steps.last() {
        for read in tools.iter().filter(|tool| tool.name == "fetch_source") {
            assert!(
                !found(&output, &|_, text| text == read.result).is_empty(),
                "{}: {output}",
                read.arguments
            );
        }
    }
    let size = manager.estimate_tokens(&done.request).unwrap();
    assert_eq!(size, done.stats.tokens_after);
    assert!(size <= done.stats.tokens_before && size <= manager.settings().budget.unwrap_or(size));
    Ok(output)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn every_preset_leaves_a_sound_request(format in format(), script in script(4, 3), manager in any_manager(0..3)) {
        let output = strings(&assert_sound(format, &script, &manager).unwrap());
        prop_assert!(output.contains(script.latest_request()));
        prop_assert_eq!(strings(&format.write(&script)).contains(ERROR), output.contains(ERROR));
    }

    #[test]
    fn a_budget_is_met_or_the_error_states_one_that_is(
        format in format(), script in script(4, 3), manager in any_manager(0..3), percent in 1..100usize,
    ) {
        let size = manager.estimate_tokens(&format.write(&script).to_string()).unwrap();
        let within = |budget| assert_sound(format, &script, &manager.with(|settings| settings.budget = Some(budget)).unwrap());
        let output = match within(1 + size * percent / 100) {
            Err(Error::Budget { budget, smallest, .. }) => {
                prop_assert!(smallest > budget);
                within(smallest).unwrap()
            }
            other => other.unwrap(),
        };
        prop_assert!(strings(&output).contains(script.latest_request()));
    }

    #[test]
    fn with_no_stage_the_bytes_come_back(format in format(), script in script(4, 3)) {
        let request = serde_json::to_string_pretty(&format.write(&script)).unwrap();
        prop_assert_eq!(manager("high", |settings| settings.stages = Some(Vec::new())).compress(&request).unwrap().request, request);
    }

    #[test]
    fn low_keeps_every_number_negation_and_code_block(format in format(), script in script(3, 0), manager in any_manager(0..1)) {
        let input = format.write(&script);
        let (before, after) = (strings(&input), strings(&compress(&manager, &input)));
        let sites = before.match_indices(" at site ").map(|(at, _)| before[at..].split_inclusive([' ', '?']).take(4).collect::<String>());
        let pieces = ["not allowed", "1,450 euros", "ist geschlossen", "没有问题", CODE].map(String::from);
        for piece in sites.chain(pieces).filter(|piece| before.contains(piece)) {
            prop_assert!(after.contains(&piece), "lost {piece:?} from {after}");
        }
    }

    #[test]
    fn history_stages_remove_whole_units_and_mark_the_gap(script in script(0, 0), manager in any_manager(1..3)) {
        let manager = manager.with(|settings| settings.stages = Some(vec!["trim".into(), "recency".into()])).unwrap();
        let input = Format::Chat.write(&script);
        let (before, after) = (strings(&input), strings(&compress(&manager, &input)));
        prop_assert!(after.contains(&script.task));
        prop_assert!(before == after || after.contains("omitted]"));
        prop_assert_eq!(after.matches("```").count(), 2 * after.matches(CODE).count());
        for (at, _) in after.match_indices("The ") {
            let sentence = after[at..].split_inclusive('.').next().unwrap();
            prop_assert!(before.contains(sentence), "{sentence:?} is not a whole sentence");
        }
    }

    #[test]
    fn threads_and_reruns_give_the_same_bytes(format in format(), script in script(4, 3), manager in any_manager(0..3)) {
        let request = format.write(&script).to_string();
        let once = manager.compress(&request).unwrap().request;
        for again in manager.compress_many(&[&request; 3]) {
            prop_assert_eq!(&again.unwrap().request, &once);
        }
    }
}
