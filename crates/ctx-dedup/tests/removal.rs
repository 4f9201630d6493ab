//! What goes and what stays.

use ctx_dedup::{
    Error, Options, Removal, Strategy, deduplicate, inspect_context, kept_indices, similarity,
};
use serde_json::json;

fn with(removal: Removal) -> Options {
    Options { removal, ..Options::default() }
}

fn kept<T: AsRef<str>>(chunks: &[T], removal: Removal) -> Vec<usize> {
    kept_indices(chunks, &with(removal)).unwrap()
}

fn notice(detail: &str) -> String {
    format!(
        "Visitors to the reading room should leave coats and bags in the lockers by the stairs, \
         and {detail} while the archive is open to the public for study and research."
    )
}

#[test]
fn similarity_ignores_case_and_spacing() {
    let of = |left, right| similarity(left, right, &Options::default()).unwrap();
    assert_eq!(of("One  Two\nthree", "one two\u{1f}three"), 1.0);
    assert_eq!(of("a b c d", "a b c e"), 1.0 / 3.0);
    assert_eq!(
        [of("", " \n"), of("", "a"), of("a b", "a b"), of("a b", "a b c")],
        [1.0, 0.0, 1.0, 0.0]
    );
}

#[test]
fn the_report_has_every_field() {
    let report = inspect_context(&["a b c d", "x", "a b c d é f"], &with(Removal::Group)).unwrap();
    let expected = json!({
        "total_chunks": 3, "redundant_pairs": 1, "redundancy_groups": 1, "redundant_chunks": 1,
        "redundancy_ratio": 1.0 / 3.0, "estimated_redundant_characters": 7,
        "estimated_redundant_words": 4, "removable_indices": [0],
        "pairs": [{"indices": [0, 2], "similarity": 0.5, "containment": [1.0, 0.5]}],
        "groups": [{"indices": [0, 2], "representative": 2, "remove_indices": [0],
                    "max_similarity": 0.5, "max_containment": 1.0}],
    });
    assert_eq!(serde_json::to_value(report).unwrap(), expected);
}

#[test]
fn strategies_choose_the_survivor() {
    let chunks = vec!["Oil the hinges.", "Oil the hinges. Lock up.", "OIL THE HINGES. LOCK UP."];
    for removal in [Removal::Safe, Removal::Group] {
        let first = Options { strategy: Strategy::First, ..with(removal) };
        assert_eq!(deduplicate(chunks.clone(), &with(removal)).unwrap(), [chunks[1]]);
        assert_eq!(deduplicate(chunks.clone(), &first).unwrap(), [chunks[0]]);
    }
}

#[test]
fn overlapping_windows_do_not_collapse() {
    let word = |i: u8| format!("w{}{}", (b'a' + i / 26) as char, (b'a' + i % 26) as char);
    let words: Vec<_> = (0..170).map(word).collect();
    let windows: Vec<_> = words.windows(20).step_by(5).map(|window| window.join(" ")).collect();
    assert_eq!((windows.len(), kept(&windows, Removal::Group).len()), (31, 1));
    let survivors = deduplicate(windows, &Options::default()).unwrap().join(" ");
    assert!(words.iter().all(|word| survivors.contains(word)));
}

#[test]
fn a_shared_footer_links_nothing() {
    let footer = "Printed on recycled paper.";
    let chunks = [
        "",
        "Oil the hinges of the gate in spring. ",
        "Keep the garden gate shut tight at night. ",
    ]
    .map(|body| format!("{body}{footer}"));
    assert_eq!(kept(&chunks, Removal::Safe), [1, 2]);
    assert_eq!(kept(&chunks, Removal::Group), [2]);
    let first = Options { strategy: Strategy::First, ..Options::default() };
    assert_eq!(kept_indices(&chunks, &first).unwrap(), [0, 1, 2]);
}

#[test]
fn chunks_that_disagree_both_stay() {
    for (left, right) in [
        ("may order 3 boxes", "may order 12 boxes"),
        ("may order three boxes", "may order twelve boxes"),
        ("may order twenty-one boxes", "may order twenty-five boxes"),
        ("may order 2 maps and 3 deeds", "may order 3 maps and 2 deeds"),
        ("may lift 5 kg", "may lift 5 stone"),
        ("may pay $5", "may pay €5"),
        ("may pay .5 each", "may pay 5 each"),
        ("may work at -5 degrees", "may work at 5 degrees"),
        ("may copy 9 MB", "may copy 9 Mb"),
        ("may pay per week", "may pay per month"),
        ("pens are allowed", "pens are not allowed"),
        ("readers can talk", "readers can't talk"),
        ("ask Ana Ruiz", "ask Ben Okoro"),
        ("lights are enabled", "lights are disabled"),
        ("staff may enter", "only staff may enter"),
        ("staff guide readers", "readers guide staff"),
        ("run ls -r", "run ls -R"),
        ("no, pens are allowed", "no pens are allowed"),
        ("вход разрешён", "вход не разрешён"),
        ("يسمح بالتصوير", "لا يسمح بالتصوير"),
        ("사진을 찍어도 됩니다", "사진을 찍으면 안 됩니다"),
    ] {
        let chunks = [notice(left), notice(right)];
        for strategy in [Strategy::Longest, Strategy::First] {
            let options = Options { strategy, ..Options::default() };
            assert_eq!(kept_indices(&chunks, &options).unwrap(), [0, 1], "{left} / {right}");
        }
        assert_eq!(kept(&chunks, Removal::Group).len(), 1);
    }
}

#[test]
fn a_piece_of_a_sentence_does_not_say_what_the_whole_says() {
    for chunks in [
        ["Refunds are given for sale items.", "No refunds are given for sale items."],
        ["refunds are given for sale items", "no refunds are given for sale items"],
        ["Refunds are given for sale items.", "Myth: Refunds are given for sale items."],
        ["Refunds are given for sale items.", "Refunds are given for sale items?"],
        ["Wir erstatten den vollen Preis", "Wir erstatten den vollen Preis nicht"],
        ["يمكن إرجاع السلع المخفضة. احتفظ بالإيصال.", "لا يمكن إرجاع السلع المخفضة. احتفظ بالإيصال."],
        ["可以退换特价商品。", "不可以退换特价商品。"],
        [
            "North site. Gates shut at six.",
            "North site. Gates stay open. South site. Gates shut at six.",
        ],
    ] {
        assert_eq!(kept(&chunks, Removal::Safe), [0, 1], "{chunks:?}");
    }
}

#[test]
fn a_chunk_goes_when_another_has_all_its_sentences() {
    let long =
        "[4] The mill’s wheel turns daily. Tours start at ten – and at two. Dogs wait outside.";
    for short in [
        "Tours start at ten - and at two",
        "THE MILL'S WHEEL\r\n  TURNS DAILY.",
        "wheel turns daily. Tours start at",
    ] {
        let report = inspect_context(&[short, long], &Options::default()).unwrap();
        assert_eq!(report.removable_indices, [0], "{short}");
    }
    let hindi = "संग्रहालय सोमवार को बंद रहता है।";
    assert_eq!(kept(&[hindi, &format!("टिकट मुफ़्त है। {hindi}")], Removal::Safe), [1]);
}

#[test]
fn chinese_and_japanese_are_compared_by_character() {
    let library = |days, end| {
        format!(
            "读者凭借书证可在总馆和各分馆借阅图书，借期为{days}天，到期前可以在网上办理续借{end}。"
        )
    };
    assert_eq!(kept(&[library("十", ""), library("十", "。须带证件")], Removal::Safe), [1]);
    assert_eq!(kept(&[library("十", ""), library("七", "手续")], Removal::Safe), [0, 1]);
    let museum =
        |end| format!("当館の展示室では、係員の案内に従って作品を撮影することができ{end}。");
    assert_eq!(kept(&[museum("ます"), museum("ます。三脚は不可")], Removal::Safe), [1]);
    assert_eq!(kept(&[museum("ます"), museum("ません")], Removal::Safe), [0, 1]);
}

#[test]
fn many_chunks_of_one_template_finish() {
    let same = vec![notice("be quiet"); 30_000];
    let numbered: Vec<_> = (0..30_000).map(|i| notice(&format!("use desk {i}"))).collect();
    assert_eq!(kept(&same, Removal::Safe), [0]);
    assert_eq!(kept(&same, Removal::Group), [0]);
    assert_eq!(kept(&numbered, Removal::Safe).len(), 30_000);
    assert_eq!(kept(&numbered, Removal::Group).len(), 1);
}

#[test]
fn an_endless_report_is_refused() {
    assert_eq!(inspect_context(&["same"; 4000], &Options::default()), Err(Error::TooManyPairs));
}

#[test]
fn bad_options_are_named() {
    let message = |options| kept_indices(&["a"], &options).unwrap_err().to_string();
    let default = Options::default();
    assert!(message(Options { similarity_threshold: 1.5, ..default }).contains("similarity"));
    assert!(
        message(Options { containment_threshold: f64::NAN, ..default }).contains("containment")
    );
    assert_eq!(message(Options { n: 0, ..default }), "n must be at least 1");
}

#[test]
fn case_and_layout_count_where_they_can_mean_something() {
    for pair in [
        ["Use %m in the format.", "Use %M in the format."],
        ["Press G to jump down.", "Press g to jump down."],
        ["It detects CO in the pipe.", "It detects Co in the pipe."],
        ["Канал даёт 100 Мб в секунду.", "Канал даёт 100 МБ в секунду."],
        ["if ok:\n    save()\n    delete()", "if ok:\n    save()\ndelete()"],
        ["Name\tQ1\tQ2\nAnna\t\t500", "Name\tQ1\tQ2\nAnna\t500\t"],
    ] {
        assert_eq!(deduplicate(pair.to_vec(), &Options::default()).unwrap(), pair);
    }
}
