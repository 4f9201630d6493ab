//! The guard, against a stage that proposes anything.

use ctx_core::{Edits, Kind, Phase, Stage, StageError, View};
use ctx_tests::{seeded, strings};
use ctxpress::{CacheMode, ContextManager, Error, Settings, StageInfo};
use proptest::prelude::*;

use crate::assert_sound;
use crate::formats::format;
use crate::generate::script;

#[derive(Clone, Debug)]
struct Vandal {
    phase: Phase,
    texts: Vec<&'static str>,
    drops: Vec<(usize, usize)>,
    together: bool,
}

impl Stage for Vandal {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let replace = view.parts().zip(self.texts.iter().cycle());
        let replace = replace
            .filter(|(_, text)| **text != "keep")
            .map(|((id, _, part), text)| (id, text.replace("twice", &part.text.repeat(2))));
        let drop = self.drops.iter().map(|&(start, length)| start..start + length);
        Ok(Edits {
            replace: replace.collect(),
            drop: drop.collect(),
            together: self.together,
            ..Edits::default()
        })
    }

    fn phase(&self, _: Kind, _: bool) -> Phase {
        self.phase
    }
}

fn running(stage: impl Stage + Clone + 'static, settings: Settings) -> ContextManager {
    let settings = Settings { stages: Some(vec!["mine".into()]), ..settings };
    let stage = StageInfo::new("mine", move |_| Ok(Box::new(stage.clone())));
    ContextManager::with_stages(settings, vec![stage]).unwrap()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn no_stage_can_break_a_request_or_lose_protected_text(
        format in format(),
        script in script(5, 3),
        phase in prop::sample::select(&[Phase::Rewrite, Phase::History, Phase::Reference][..]),
        texts in prop::collection::vec(prop::sample::select(&["keep", "keep", "", " \n", "x", "\"}", "[1]", "twice"][..]), 1..7),
        drops in prop::collection::vec((0..20usize, 0..6usize), 0..6),
        together in prop::bool::weighted(0.2),
        cache in prop::sample::select(&[CacheMode::Stable, CacheMode::Off][..]),
    ) {
        let mut settings = Settings { cache: Some(cache), ..Settings::default() };
        settings.protect.patterns.push(r"1,\d+ euros".into());
        let output = assert_sound(format, &script, &running(Vandal { phase, texts, drops, together }, settings)).unwrap();
        prop_assert_eq!(strings(&output).contains("1,450 euros"), strings(&format.write(&script)).contains("1,450 euros"));
    }
}

#[test]
fn a_stage_that_panics_fails_the_request_by_name() {
    #[derive(Clone)]
    struct Panics;

    impl Stage for Panics {
        fn run(&self, _: &View<'_>) -> Result<Edits, StageError> {
            panic!("on purpose")
        }
    }

    let error = running(Panics, Settings::default()).compress(r#"["Hello"]"#).unwrap_err();
    assert!(matches!(error, Error::Stage { stage, .. } if stage == "mine"));
}
