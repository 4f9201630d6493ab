//! The model table, images and prices.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ctx_providers::{Model, PriceError, Prices, compare_cache_tradeoff};
use ctx_tokens::Encoding;

fn model(name: &str) -> Model {
    Model::named(Some(name))
}

#[test]
fn names_choose_the_encoding_and_the_multiplier() {
    use Encoding::{Cl100k, O200k};
    for (name, encoding, estimate) in [
        ("gpt-4", Cl100k, 100),
        ("gpt-4-turbo-2024-04-09", Cl100k, 100),
        ("azure/gpt-35-turbo", Cl100k, 100),
        ("text-embedding-3-small", Cl100k, 100),
        ("GPT-4o-mini", O200k, 100),
        ("ft:gpt-4o-2024-08-06:acme::x1", O200k, 100),
        ("openai:gpt-4.1", O200k, 100),
        ("o4-mini", O200k, 100),
        ("gpt-oss:20b", O200k, 100),
        ("claude-3-5-sonnet-20241022", O200k, 130),
        ("claude-sonnet-4-20250514", O200k, 130),
        ("anthropic/claude-sonnet-4.6", O200k, 130),
        ("us.anthropic.claude-opus-4-7-20260101-v1:0", O200k, 170),
        ("claude-next", O200k, 170),
        ("models/gemini-3.8-flash", O200k, 125),
        ("llama3:8b", O200k, 125),
        ("模型-0001", O200k, 125),
    ] {
        let model = model(name);
        assert_eq!((model.encoding(), model.estimate(100)), (encoding, estimate), "{name}");
        assert_eq!(model.is_estimate(), estimate != 100, "{name}");
    }
    assert!(model("gpt-6.1-terra").is_estimate());
    assert_eq!(Model::named(None), model(" "));
    assert_eq!(Model::named(None).estimate(7), 7);
}

#[test]
fn the_allowance_is_the_largest_count_that_fits() {
    for model in ["gpt-4o", "claude-haiku-4-5", "claude-opus-5", "gemini-4-carbon"].map(model) {
        for budget in 0..500 {
            let raw = model.allowance(budget);
            assert!(model.estimate(raw) <= budget && model.estimate(raw + 1) > budget);
        }
        assert_eq!(model.estimate(usize::MAX), usize::MAX);
    }
}

#[test]
fn cheap_caching_agrees_with_the_price_list() {
    let is_cheap = |name: &&str| model(name).cache_rates().is_some_and(|(read, _)| read <= 0.25);
    let cheap = Prices::builtin().models().filter(is_cheap);
    assert_eq!(cheap.filter(|name| !model(name).caches_cheaply()).collect::<Vec<_>>(), [""; 0]);
    assert!(!model("gpt-4o").caches_cheaply());
    assert_eq!(model("claude-sonnet-4-6").cache_rates(), Some((0.1, 1.25)));
    assert!(model("gpt-7").caches_cheaply() && model("gpt-7").cache_rates().is_none());
    assert!(Model::named(None).caches_cheaply() && model("deepseek-chat").caches_cheaply());
}

fn png(width: u32, height: u32) -> String {
    let header = [
        &b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..],
        &width.to_be_bytes(),
        &height.to_be_bytes(),
        &[0; 9],
    ];
    STANDARD.encode(header.concat())
}

#[test]
fn images_cost_by_their_size() {
    let tokens = |name, image: Option<&str>, detail| {
        model(name).estimate(model(name).image_tokens(image, detail))
    };
    let square = png(1024, 1024);
    assert_eq!(
        tokens("gpt-4o", Some(&format!("data:image/png;base64,{square}")), None),
        85 + 4 * 170
    );
    assert_eq!(tokens("gpt-4o", Some(&png(2048, 4096)), Some("high")), 85 + 6 * 170);
    assert_eq!(tokens("gpt-4o", Some(&square), Some("low")), 85);
    assert_eq!(tokens("gpt-4o-mini", Some(&png(1, 1)), None), 2833 + 5667);
    assert_eq!(tokens("gpt-5.4", Some(&square), None), 1229);
    assert_eq!(tokens("claude-sonnet-4-6", Some(&png(280, 364)), None), 130);
    assert_eq!(tokens("claude-opus-5", None, None), 4786);
    assert_eq!(tokens("gemini-3.8-flash", None, Some("MEDIA_RESOLUTION_LOW")), 280);

    for name in ["gpt-4o", "gpt-5.5", "claude-haiku-4-5", "gemini-2.5-pro"] {
        let most = tokens(name, None, None);
        assert_eq!(tokens(name, Some("not an image"), None), most);
        for (width, height) in [(u32::MAX, u32::MAX), (u32::MAX, 1), (0, 0), (3000, 800)] {
            assert!((1..=most).contains(&tokens(name, Some(&png(width, height)), None)), "{name}");
        }
    }
}

#[test]
fn a_jpeg_is_read_past_its_metadata() {
    let metadata = [&[0xff, 0xe1, 0xc3, 0x52][..], &[0; 50_000]].concat();
    let frame = [0xff, 0xc0, 0, 17, 8, 1, 0, 2, 0, 3, 0, 0, 0];
    let jpeg = STANDARD.encode([&[0xff, 0xd8][..], &metadata, &frame].concat());
    assert_eq!(model("gpt-4o").image_tokens(Some(&jpeg), None), 85 + 170);
}

#[test]
fn costs_follow_the_tier() {
    let cost = |input| {
        Prices::builtin().estimate_cost("vertex_ai/gemini-3.1-pro-preview", input, 1000).unwrap()
    };
    let (short, long) = (cost(200_000), cost(200_001));
    assert_eq!((short.provider.as_str(), short.total_cost_usd), ("google", 0.412));
    assert_eq!(
        [long.input_usd_per_1m, long.cached_usd_per_1m, long.output_usd_per_1m],
        [4.0, 0.4, 18.0]
    );
}

#[test]
fn a_model_is_never_priced_as_another() {
    let priced_as = |name| Prices::builtin().estimate_cost(name, 1, 0).map(|cost| cost.model);
    assert_eq!(priced_as("gpt-4o-2024-08-06").unwrap(), "gpt-4o");
    assert_eq!(priced_as("gpt-4o-2024-05-13").unwrap(), "gpt-4o-2024-05-13");
    assert_eq!(
        priced_as("eu.anthropic.claude-haiku-4-5-20251001-v1:0").unwrap(),
        "claude-haiku-4-5"
    );
    for name in ["gpt-4o-house", "gpt-5.5-max", "claude-opus-5-1", "ft:gpt-4o:acme::1", ""] {
        assert_eq!(priced_as(name), Err(PriceError::UnknownModel(name.into())));
    }
}

#[test]
fn a_price_file_adds_and_replaces() {
    let file = "date = '2027-03-01'\n[models]\n'gpt-4o' = { input = 1, output = 2 }\nHouse = { input = 0, output = 0 }";
    let prices = Prices::builtin().overridden(file).unwrap();
    let total = |name| prices.estimate_cost(name, 1_000_000, 1_000_000).unwrap().total_cost_usd;
    assert_eq!([total("gpt-4o"), total("house"), total("gpt-4.1")], [3.0, 0.0, 10.0]);
    assert_eq!((prices.date(), prices.cache_rates("house")), ("2027-03-01", None));

    let error = |file| prices.overridden(file).unwrap_err().to_string();
    assert!(error("[models.a]\ninput = -1\noutput = 1").contains("not negative"));
    assert!(error("[models.a]\nimput = 1\noutput = 1").contains("line 2"));
}

#[test]
fn compressing_wins_below_the_break_even_rate() {
    let at = |rate| compare_cache_tradeoff(1000, 550, rate, 0.1).unwrap();
    assert_eq!(at(0.8).break_even_cache_hit_rate, Some(0.5));
    assert_eq!(at(0.8).effective_cached_raw_tokens, 280.0);
    assert_eq!([0.49, 0.5, 0.51].map(|rate| at(rate).compress_is_cheaper), [true, false, false]);
    assert_eq!(compare_cache_tradeoff(0, 0, 0.5, 0.1).unwrap().break_even_cache_hit_rate, None);
    assert!(
        compare_cache_tradeoff(1, 1, f64::NAN, 0.1)
            .unwrap_err()
            .to_string()
            .contains("cache_hit_rate")
    );
}

#[test]
fn files_cost_by_the_page_and_the_second() {
    let tokens = |name, format, bytes: Option<&[u8]>, detail| {
        let data = bytes.map(|bytes| STANDARD.encode(bytes));
        model(name).estimate(model(name).file_tokens(format, data.as_deref(), detail))
    };
    let pages = [&b"%PDF /Type /Pages "[..], &b"/Type/Page ".repeat(10), &[0; 900_000]].concat();
    assert_eq!(tokens("gemini-2.5-pro", "application/pdf", Some(&pages), None), 2580);
    assert_eq!(tokens("gemini-3.8-flash", "pdf", Some(&pages), None), 5600);
    assert_eq!(tokens("gemini-3.8-flash", "pdf", Some(&pages), Some("MEDIA_RESOLUTION_LOW")), 2800);
    assert_eq!(tokens("gpt-5.4", "", Some(&[0; 60_000]), None), 3000);
    assert_eq!(tokens("gpt-5.4", "", None, None), 1000);
    let head = [&b"RIFF0000WAVEfmt "[..], &[0; 12], &32_000u32.to_le_bytes()].concat();
    let ten_seconds = [&head[..], &[0; 319_000]].concat();
    assert_eq!(tokens("gemini-3.8-flash", "audio/wav", Some(&ten_seconds), None), 320);
}

#[test]
fn the_built_in_list_is_a_valid_price_file() {
    let parsed = Prices::default().overridden(include_str!("../prices.toml")).unwrap();
    let builtin = Prices::builtin();
    assert!(parsed.models().eq(builtin.models()) && parsed.date() == builtin.date());
    for name in parsed.models() {
        assert_eq!(parsed.estimate_cost(name, 1 << 20, 9), builtin.estimate_cost(name, 1 << 20, 9));
    }
}
