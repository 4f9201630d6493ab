//! Logs, listings and web pages.

use crate::unfold::unfold;
use crate::{fresh, lines, pasted, results, shell};

#[test]
fn colours_and_redraws_go_but_nothing_else_that_was_drawn_over() {
    let output = "\x1b[32mfetch\x1b[0m 10%\rfetch 60%\rfetch 100%\r\n\
                  error: 1/2 mirrors down\r\x1b[Kusing the other mirror\rdone\n\x1b]0;a title\x07\nexit 1";
    let shown = "fetch 100%\nerror: 1/2 mirrors down\nusing the other mirror\ndone\n\nexit 1";
    assert_eq!(fresh("low", output), shown);
    for stray in ["\x1b[1mtotal\x1b[0m \x1b]7 left\nexit 1", "\x1b[1mtotal\x1b[0m \x1b500"] {
        assert_eq!(fresh("low", stray), stray);
    }
}

#[test]
fn earlier_frames_of_a_display_go_at_high() {
    let output = "\x1b[1mapi\x1b[0m 10%\ndb 20%\n\x1b[2Aapi 100%\ndb 100%\nup";
    assert_eq!(fresh("low", output), "api 10%\napi 100%\ndb 20%\ndb 100%\nup");
    assert_eq!(fresh("high", output), "api 100%\ndb 100%\nup");
}

#[test]
fn repeats_and_templates_fold_around_failures() {
    let passed = |n| format!("checking valve number {n} against its seal: ok");
    let log = format!(
        "{}{}checking valve number 6 against its seal: FAILED\n",
        "waiting for the pump\n".repeat(9),
        lines(6, passed)
    );
    let folded = "waiting for the pump\n[line above: 9 times in all]\n\
        [6 lines in this pattern; each row after it fills the {}]\n\
        checking valve number {} against its seal: ok\n 0\n 1\n 2\n 3\n 4\n 5\n\
        checking valve number 6 against its seal: FAILED\n";
    assert_eq!(fresh("low", &log), folded);
    assert_eq!(fresh("low", &log.replace('\n', "\r\n")).replace('\r', ""), folded);
}

#[test]
fn folds_can_be_undone() {
    use proptest::prelude::*;
    let forms = [
        "10:00:00 the pump at station # reported a steady flow of # litres",
        "10:00:00 the pump at station # reported in",
        "  unpacking the parts of valve-# into the store",
        "error: valve # is stuck",
        "nothing new to report from any of the stations",
    ];
    let block =
        (prop::collection::vec(prop::sample::select(forms.to_vec()), 1..4), 1..9usize, 1..4usize);
    let manager = ctx_tests::manager("low", |settings| settings.stages = Some(vec!["logs".into()]));
    let folds = std::cell::Cell::new(0);
    proptest!(ctx_tests::seeded(200), |(blocks in prop::collection::vec(block, 1..5))| {
        let write = |(forms, times, values): &(Vec<&str>, usize, usize)| {
            lines(*times, |n| forms.join("\n").replace('#', &(n % values).to_string()))
        };
        let log: String = blocks.iter().map(write).collect();
        let output = ctx_tests::compress(&manager, &crate::tool_loop(&[shell("make it", &log)]));
        let folded = output[2]["content"].as_str().unwrap();
        folds.set(folds.get() + folded.matches("blocks of").count());
        prop_assert_eq!(unfold(folded), log.lines().collect::<Vec<_>>(), "{}", folded);
    });
    assert!(folds.get() > 10);
}

#[test]
fn high_keeps_failures_rare_lines_and_the_summary() {
    let passing = |from: usize| lines(200, |n| format!("suite/part_{} ... ok", from + n));
    let needed = "seals hold under load ... FAILED\n  Expected: 1740\n  Received: 1900\n";
    let rare = "using the spare database\n";
    let log =
        format!("{}{needed}{}{rare}{}1 failed, 600 passed", passing(0), passing(200), passing(400));
    let thinned = fresh("high", &log);
    assert!(thinned.len() * 10 < log.len(), "{thinned}");
    assert!(
        thinned.contains(needed)
            && thinned.contains(rare)
            && thinned.ends_with("1 failed, 600 passed")
    );
    assert!(thinned.contains(" lines omitted: routine]"));
    assert!(fresh("medium", &log).contains("part_123"));
}

#[test]
fn diffs_and_code_stay_whole() {
    let repeated = "    retry_with_backoff(connection, attempts);\n".repeat(9);
    let added: String = repeated.lines().map(|line| format!("+{line}\r\n")).collect();
    let diff = format!("--- a/q.c\n+++ b/q.c\n@@ -1,2 +1,11 @@\n a \n{added}\n b\n");
    for text in [diff, repeated] {
        assert_eq!(fresh("high", &text), text);
    }
}

#[test]
fn pasted_logs_fold_and_other_pasted_lines_do_not() {
    let message = |line: &str| format!("Why is it slow?\n```\n{}```", line.repeat(9));
    assert!(
        pasted("low", &message("10:00:01 INFO waiting for the lock\n"))
            .contains("9 times in all]\n```")
    );
    let chorus = message("row, row, row your boat\n");
    assert_eq!(pasted("low", &chorus), chorus);
}

#[test]
fn matches_are_grouped_by_file() {
    let found = "src/pump/valve.rs-3-    // opens\nsrc/pump/valve.rs:4:\topen();\nsrc/pump/valve.rs:9:  a::b\n\
                 src/main.rs:1:mod pump;";
    let grouped =
        "src/pump/valve.rs:\n3-    // opens\n4:\topen();\n9:  a::b\n\nsrc/main.rs:1:mod pump;";
    assert_eq!(fresh("low", found), grouped);
}

#[test]
fn long_lists_of_paths_are_grouped_by_directory() {
    let paths = lines(60, |n| format!("/srv/waterworks/station_{}/pump_{}.rs", n / 2, n % 2));
    assert_eq!(fresh("low", &paths), paths);
    let grouped = format!(
        "/srv/waterworks/:\n{}",
        lines(30, |n| format!("station_{n}/{{pump_0.rs,pump_1.rs}}"))
    );
    assert_eq!(fresh("medium", &paths), grouped);
    let recursive = lines(30, |n| format!("/srv/waterworks/station_{n}:\npump_0.rs  pump_1.rs\n"));
    assert_eq!(fresh("low", &recursive), grouped);
}

const PAGE: &str = "<!DOCTYPE html><html><head><title>Pumps</title><script>if (a<b) x('<p>')</script>\
    <style>p { margin: 0 }</style></head><body><h2>Prices &amp; sizes</h2>\
    <p>Now <del>90</del> 70 for 10<sup>3</sup> litres. See <a href=\"/terms\">the\n terms</a>.</p>\
    <table><tr><th>Model<th>Flow<tr><td>A|1<td><tr><td colspan=2><p>Sold out</table>\
    <ol start=3><li>Prime<ul><li>slowly</ul><li>Start</ol><pre>a\n  b</pre></body></html>";

#[test]
fn fetched_pages_become_text_at_medium() {
    let text = "Pumps\n## Prices & sizes\n\
        Now ~~90~~ 70 for 10^3 litres. See [the terms](/terms).\n\
        |Model|Flow|\n|-|-|\n|A\\|1||\n|Sold out||\n3. Prime\n  - slowly\n4. Start\n```\na\n  b\n```";
    let text = format!("[{} characters omitted: HTML markup]\n{text}", PAGE.len() - text.len());
    assert_eq!(fresh("medium", PAGE), text);
    assert_eq!(
        fresh("medium", &format!("HTTP/2 404\n\n{PAGE}\nexit 22")),
        format!("HTTP/2 404\n\n{text}\nexit 22")
    );
    assert_eq!(fresh("low", PAGE), PAGE);
}

#[test]
fn markup_that_is_being_worked_on_stays() {
    assert_eq!(results("high", &[shell("curl localhost:3000", PAGE)])[0], PAGE);
    let message = |request: &str| format!("{request}\n```html\n{PAGE}\n```");
    assert!(pasted("high", &message("Why is the table too wide?")).contains(PAGE));
    assert!(pasted("medium", &message("Summarise this.")).contains("## Prices & sizes"));
}

#[test]
fn a_log_inside_a_json_result_is_folded_too() {
    let result = |stdout: &str| serde_json::json!({ "exit_code": 1, "stdout": stdout }).to_string();
    let folded = result("waiting for the pump\n[line above: 9 times in all]\n");
    assert_eq!(fresh("low", &result(&"\x1b[33mwaiting for the pump\n".repeat(9))), folded);
}

#[test]
fn an_empty_cell_keeps_its_place() {
    let row = |n| {
        format!(
            "station-{n}   waterworks/pump:latest   Up since Friday   {:6}   pump-{n}",
            ["", "80/tcp"][n % 2]
        )
    };
    let folded = fresh("low", &lines(12, row));
    assert!(folded.starts_with("[5 blocks of 2 lines"), "{folded}");
    assert!(folded.contains("Friday            {}\n") && folded.contains("Friday   80/tcp   {}\n"));
}

#[test]
fn rows_that_end_in_a_carriage_return_are_no_progress() {
    let export = "name,joined,share\rAda,3/4/2020,15%\rBo,5/6/2021,25%\rCy,7/8/2022,60%\r";
    assert_eq!(fresh("low", export), export);
    assert_eq!(fresh("low", "\rfetch 10%\rfetch 60%\rfetch 100%\n"), "fetch 100%\n");
}

fn page_text(body: &str) -> String {
    let page = format!("<!doctype html><html><head></head><body>{body}</body></html>");
    fresh("medium", &page).split_once('\n').unwrap().1.to_owned()
}

#[test]
fn a_cell_that_spans_rows_moves_no_value_to_another_column() {
    let table = "<table><tr><th>Route</th><th>Adult</th><th>Child</th></tr>\
        <tr><td rowspan=2>North</td><td>10</td><td rowspan=9>5</td></tr><tr><td>12</td></tr>\
        <tr><td>South</td><td>14</td></tr></table><table><tr><td>a</td><td>b</td></tr></table>";
    assert_eq!(
        page_text(table),
        "|Route|Adult|Child|\n|-|-|-|\n|North|10|5|\n|(as above)|12|(as above)|\n\
         |South|14|(as above)|\n|a|b|"
    );
}

#[test]
fn exponents_and_the_numbers_of_a_list_stay_true() {
    assert_eq!(
        page_text("<p>2<sup>n-1</sup> or a<sub>i + 1</sub> or 10<sup>-3</sup><sup>[a b]</sup></p>"),
        "2^(n-1) or a_(i + 1) or 10^-3^[a b]"
    );
    assert_eq!(
        page_text("<ol><li>one<li value=7>seven<li>eight</ol><ol reversed><li>silver<li>gold</ol>"),
        "1. one\n7. seven\n8. eight\n- silver\n- gold"
    );
}

#[test]
fn escapes_that_say_something_are_not_lost() {
    for text in ["take \x1b[31m5\x1b[0m\x1b[32m50\x1b[0m mg", "do \x1b[9mnot\x1b[0m repeat it"] {
        assert_eq!(fresh("high", text), text);
    }
    let words = "the dose is \x1b[31mnot\x1b[0m safe";
    assert_eq!(results("low", &[shell("dwdiff -c a b", words)])[0], words);
    let link = "see \x1b]8;;https://example.com/9\x1b\\the run\x1b]8;;\x1b\\ now";
    assert_eq!(fresh("low", link), "see the run (https://example.com/9) now");
    let screen = "\x1b[1;1HPart\x1b[1;7HQty\x1b[2;1Hbolt\x1b[2;7H4\x1b[3;7H7";
    assert_eq!(fresh("low", screen), "Part  Qty\nbolt  4\n      7");
}

#[test]
fn a_date_or_a_share_that_was_drawn_over_is_no_progress() {
    let rows = "\x1b[1mnotes\x1b[0m\nPaid on 3/4/2020\rrest is due\ndose 50%\rthen stop\nowes 10\rowes 100";
    let shown = "notes\nPaid on 3/4/2020\nrest is due\ndose 50%\nthen stop\nowes 10\nowes 100";
    assert_eq!(fresh("low", rows), shown);
}

#[test]
fn the_odd_line_of_a_series_is_not_routine() {
    for (form, usual, odd) in [
        ("INFO GET /pay/# status @ in #ms", "200", "500"),
        ("Checking replica # ... @", "fine", "STALE"),
    ] {
        let line = |n: usize| {
            form.replace('#', &n.to_string()).replace('@', if n == 17 { odd } else { usual })
        };
        let thinned = fresh("high", &lines(40, line));
        assert!(thinned.contains(&line(17)) && thinned.contains("omitted: routine"), "{thinned}");
    }
    let findings = lines(40, |n| format!("Missing signature on contract {n}"));
    assert!(!fresh("high", &findings).contains("omitted"));
}

#[test]
fn dated_file_names_are_no_search_results() {
    let backups = lines(5, |n| format!("backup.production.db-2024-01-0{n}.gz 12M"));
    assert_eq!(fresh("low", &backups), backups);
}

#[test]
fn a_page_reads_as_it_shows() {
    for (body, text) in [
        (
            "<input type=checkbox value=yes checked>Insure <input type=checkbox value=yes>Wrap",
            "[x] Insure [ ] Wrap",
        ),
        (
            "<select><option>S<option selected>M<option disabled>L</select>",
            "S; M (selected); L (disabled);",
        ),
        (
            "<div style='display: none'><div>Card declined</div></div><p hidden></p><p>Paid",
            "[hidden: Card declined]\nPaid",
        ),
        ("<ul><li hidden>Gone<li>Here</ul>", "- [hidden: Gone]\n- Here"),
        ("<span style='text-decoration: line-through'>90</span> 70", "~~90~~ 70"),
        ("<span>12</span><span>50</span> of <b>1</b>000", "12 50 of 1000"),
        ("<blockquote>I hate it</blockquote>We do not.", "“I hate it”\nWe do not."),
        (
            "<math><mfrac><mn>1</mn><msup><mn>10</mn><mn>3</mn></msup></mfrac></math>",
            "(1)/(10^(3))",
        ),
        (
            "<ol type=a><li>pay<li>leave<ol type=I start=4><li>soon</ol></ol>",
            "a. pay\nb. leave\n  IV. soon",
        ),
        (
            "<table><tr><td><svg aria-label=No></svg><td><svg><title>Yes</title></svg></table>",
            "|[image: No]|[image: Yes]|",
        ),
        (
            "<table><tr><th>A<th>B<tr><td><table><tr><td>x<td>y<tr><td>z</table><td>3</table>",
            "|A|B|\n|-|-|\n|x, y; z|3|",
        ),
    ] {
        assert_eq!(
            page_text(&format!("{body}<p>The end of the page.")),
            format!("{text}\nThe end of the page.")
        );
    }
}

#[test]
fn context_is_grouped_under_its_file_however_the_path_is_spelt() {
    let stretch = |file: &str, n: usize| {
        format!("/srv/works/{file}-{n}-if dry {{\n{file}:{}:\topen()\n", n + 1)
    };
    let found = [stretch("src/pump.go", 3), stretch("src/pump.go", 8), stretch("src/seal.go", 1)]
        .join("--\n");
    let call = serde_json::json!({ "action": "grep", "pattern": "open", "path": "/srv/works/src", "output_mode": "content" });
    assert_eq!(
        results("low", &[(call, found)])[0],
        "/srv/works/src/pump.go:\n3-if dry {\n4:\topen()\n--\n8-if dry {\n9:\topen()\n\nsrc/seal.go:\n1-if dry {\n2:\topen()\n"
    );
    assert!(
        fresh("low", &crate::samples::windows_search())
            .starts_with("C:\\works\\src\\pump\\intake.cs:\n10:")
    );
}
