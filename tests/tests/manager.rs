//! The manager's calls beyond `compress`.

use std::sync::Arc;
use std::task::{Context, Poll, Wake};

use ctx_tests::{manager, repository};
use ctxpress::stage::{Edits, Kind, Phase, Stage, StageError, View};
use ctxpress::{ContextManager, Error, Settings, StageInfo};

fn chat() -> String {
    std::fs::read_to_string(repository("examples/chat.json")).unwrap()
}

fn off(preset: &str) -> ContextManager {
    manager(preset, |settings| {
        (settings.model, settings.cache) = (Some("gpt-4o".into()), Some(ctxpress::CacheMode::Off))
    })
}

#[test]
fn previews_agree_with_compression_and_pick_the_mildest_preset_that_fits() {
    let chat = std::fs::read_to_string(repository("examples/rag.json")).unwrap();
    let mut manager = off("low").with(|it| it.kind = Some(ctxpress::Kind::RagDoc)).unwrap();
    let sizes: Vec<usize> = manager
        .compare_presets(&chat, manager.presets())
        .unwrap()
        .iter()
        .map(|stats| stats.tokens_after)
        .collect();
    assert!(sizes[0] > sizes[1] && sizes[1] > sizes[2], "{sizes:?}");
    for (budget, preset) in
        [(sizes[0], "low"), (sizes[0] - 1, "medium"), (sizes[1] - 1, "high"), (1, "high")]
    {
        assert_eq!(manager.recommend_preset(&chat, budget).unwrap(), preset);
    }
    assert!(
        manager.fits_budget(&chat, sizes[2]).unwrap() && !manager.fits_budget(&chat, 5).unwrap()
    );
    manager.set_compression("max").unwrap();
    assert_eq!(
        manager.estimate_tokens(&manager.compress(&chat).unwrap().request).unwrap(),
        sizes[2]
    );
}

#[test]
fn what_the_stages_saved_adds_up() {
    let stats = off("medium").preview(&chat()).unwrap();
    assert_eq!(
        stats.stages.iter().map(|stage| stage.tokens_saved).sum::<usize>(),
        stats.tokens_saved()
    );
}

#[test]
fn a_batch_answers_each_request_in_order() {
    let results = off("low").compress_many(&[r#"["one"]"#, "{", r#"["three"]"#]);
    assert!(
        matches!(&results[..], [Ok(one), Err(Error::Request(_)), Ok(three)] if one.request.contains("one") && three.request.contains("three"))
    );
}

fn block_on<T>(call: impl Future<Output = T>) -> T {
    struct Unpark(std::thread::Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let waker = Arc::new(Unpark(std::thread::current())).into();
    let mut call = std::pin::pin!(call);
    loop {
        match call.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(done) => return done,
            Poll::Pending => std::thread::park(),
        }
    }
}

#[test]
fn the_async_call_needs_no_runtime() {
    fn shareable<T: Send + Sync + Clone>(value: T) -> T {
        value
    }

    let manager = shareable(off("high"));
    let done = block_on(manager.compress_async(chat()));
    assert_eq!(done.unwrap().request, manager.compress(&chat()).unwrap().request);
}

#[test]
#[should_panic(expected = "no phase")]
fn a_panic_in_the_async_call_reaches_the_caller_and_spares_the_process() {
    struct Faulty;

    impl Stage for Faulty {
        fn run(&self, _: &View<'_>) -> Result<Edits, StageError> {
            Ok(Edits::default())
        }

        fn phase(&self, _: Kind, _: bool) -> Phase {
            panic!("no phase")
        }
    }

    let settings = Settings { enable: vec!["faulty".into()], ..Settings::default() };
    let stages = vec![StageInfo::new("faulty", |_| Ok(Box::new(Faulty)))];
    let _ = block_on(ContextManager::with_stages(settings, stages).unwrap().compress_async(chat()));
}

#[test]
fn stats_carry_prices_or_say_that_there_are_none() {
    let priced = off("low").with(|settings| settings.cost_output_tokens = Some(200)).unwrap();
    let summary = priced.preview(r#"["hello world"]"#).unwrap().summary();
    assert!(summary.contains("est. output cost: $0.002000 (200 tokens)"), "{summary}");
    let unknown = priced.with(|settings| settings.model = Some("house-model".into())).unwrap();
    let stats = unknown.preview(r#"["hello world"]"#).unwrap();
    assert!(stats.cost.is_none() && stats.warnings_emitted[0].contains("house-model"), "{stats:?}");
}
