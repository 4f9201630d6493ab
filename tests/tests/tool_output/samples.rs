//! Output in the forms of real tools, and snapshots of what each preset makes of it.

use serde_json::json;

use crate::{Step, aged, lines, results, shell};

const PARTS: [&str; 7] = ["intake", "filter", "mixer", "boiler", "cooler", "outlet", "drain"];

fn part(n: usize) -> &'static str {
    PARTS[n % PARTS.len()]
}

pub fn eslint() -> String {
    let file = |f: usize| {
        let finding = |n: usize| match (f, n) {
            (2, 3) => format!("  {n}:9  error    'gauge' is not defined  no-undef"),
            _ => format!(
                "  {n}:1  warning  Unexpected var, use let or const instead  no-var\n  \
                 {n}:5  warning  '{}Tmp{n}' is assigned a value but never used  no-unused-vars",
                part(f)
            ),
        };
        format!("/works/src/{}.js\n{}", part(f), lines(5, |n| finding(n + 1)))
    };
    lines(5, file)
        + "✖ 49 problems (1 error, 48 warnings)\n  \
           0 errors and 24 warnings potentially fixable with the `--fix` option.\n"
}

pub fn jest() -> String {
    let passing = |from| lines(20, |n| format!("    ✓ {} holds {} bar (3 ms)", part(n), from + n));
    format!(
        " FAIL  src/seal.test.js\n  seals\n{}    ✕ shuts when dry (9 ms)\n{}\n  \
         ● seals › shuts when dry\n\n    expect(received).toBe(expected) // Object.is equality\n\n    \
         Expected: 1740\n    Received: 1900\n\n      11 |   pump.drain();\n    \
         > 12 |   expect(pump.level).toBe(1740);\n         |                      ^\n\n      \
         at Object.toBe (src/seal.test.js:12:22)\n\nTest Suites: 1 failed, 1 total\n\
         Tests:       1 failed, 40 passed, 41 total\nSnapshots:   0 total\nTime:        1.2 s\n\
         Ran all test suites.\nDone in 2.01s.\n",
        passing(0),
        passing(20)
    )
}

pub fn go_test() -> String {
    let test = |n: usize| {
        match n {
        17 => "=== RUN   TestDrain\n    drain_test.go:41: level is 3, want 0\n--- FAIL: TestDrain (0.00s)"
            .to_owned(),
        _ => format!("=== RUN   TestValve{n}\n--- PASS: TestValve{n} (0.00s)"),
    }
    };
    lines(30, test) + "FAIL\nFAIL\tworks/pump\t0.012s\n"
}

pub fn cargo_build() -> String {
    lines(60, |n| format!("   Compiling {}-{} v0.{n}.1", part(n), part(n / 7)))
        + "error[E0308]: mismatched types\n --> src/main.rs:4:18\n  |\n4 |     let n: u32 = \"9\";\n  \
           |            ---   ^^^ expected `u32`, found `&str`\n\n\
           error: could not compile `works` (bin \"works\") due to 1 previous error\n"
}

pub fn gcc() -> String {
    lines(8, |n| {
        let at = 5 * n + 3;
        format!(
            "pump.c: In function 'step{n}':\npump.c:{at}:9: warning: comparison of integer expressions \
             of different signedness: 'int' and 'unsigned int' [-Wsign-compare]\n\
             {at:5} |   if (level < limit) open_valve({n});\n      |             ^"
        )
    })
}

pub fn pods() -> String {
    let row = |n: usize| {
        let (ready, status) = match n {
            31 => ("0/1", "Init:0/2"),
            52 => ("0/1", "CrashLoopBackOff"),
            _ => ("1/1", "Running"),
        };
        let name = format!("{}-{:x}", part(n), 0x5f3a91 + n * 7919);
        format!("{name:18}{ready:8}{status:19}{:<11}{}d", 0, n % 9 + 1)
    };
    format!("NAME              READY   STATUS             RESTARTS   AGE\n{}", lines(80, row))
}

pub fn java_trace() -> String {
    let frames =
        |package: &str| lines(25, |n| format!("\tat {package}.Layer{n}.call(Layer{n}.java:{n})"));
    format!(
        "Starting\nException in thread \"main\" org.kit.StartException: no context\n{}{}\
         \tat works.pump.Seal.load(Seal.java:58)\n{}\t... 31 more\n",
        frames("org.kit.boot"),
        frames("java.base.reflect"),
        frames("org.kit.inject")
    )
}

pub fn manifests() -> String {
    lines(7, |n| {
        let extra = if n == 4 { "\n          args: [\"--debug_port=9229\"]" } else { "" };
        format!(
            "---\napiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {}\nspec:\n  template:\n    \
             spec:\n      containers:\n        - name: app\n          image: works/app:1.4{extra}\n          \
             ports:\n            - containerPort: 8080",
            part(n)
        )
    })
}

pub fn checks() -> String {
    let check = |n: usize| {
        let status = if n == 41 { "down" } else { "ok" };
        json!({ "id": n, "service": format!("{}-{n}", part(n)), "status": status, "error": null })
    };
    json!((0..70).map(check).collect::<Vec<_>>()).to_string()
}

pub fn yaml_records() -> String {
    lines(8, |n| {
        format!("- id: {n}\n  part: {}\n  site: North Works\n  due: '2026-02-0{}'", part(n), n + 1)
    })
}

pub fn xml_records() -> String {
    let pump = |n| {
        format!(
            "  <pump id=\"{n}\">\n    <part>{}</part>\n    <flow>{n}.50</flow>\n  </pump>",
            part(n)
        )
    };
    format!("<?xml version=\"1.0\"?>\n<pumps>\n{}</pumps>\n", lines(8, pump))
}

pub fn box_table() -> String {
    let rule = "+------+------------------+----------+\n";
    let rows =
        lines(8, |n| format!("| {:<4} | {:16} | {:8} |", 1000 + n, part(n), ["paid", ""][n % 2]));
    format!("{rule}|  id  |       part       |  status  |\n{rule}{rows}{rule}")
}

pub fn blame() -> String {
    let commits =
        ["6a4f2e1a (Ines Duarte 2026-01-02 09:51:03", "^34c46ed (Bo Lind     2025-11-30 17:03:59"];
    lines(12, |n| format!("{} +0100 {:2})     open_{}();", commits[n / 4 % 2], n + 1, part(n)))
}

pub fn git_log() -> String {
    lines(6, |n| {
        format!(
            "commit {:040x}\nAuthor: Ines Duarte <ines@example.com>\nDate:   Mon Feb {} 10:00:00 2026 +0100\n\n    \
             Seal the {}\n",
            0xfeed_0000_usize + n,
            9 - n,
            part(n)
        )
    })
}

pub fn page_snapshot() -> String {
    let item = |n: usize| {
        let field = if n == 14 { "\n  - textbox \"Postcode\" [ref=e900]" } else { "" };
        format!(
            "  - listitem [ref=e{n}1]:\n    - link \"The {}\" [ref=e{n}2] [cursor=pointer]:\n      \
             - /url: /p/{n}\n    - button \"Add to cart\" [ref=e{n}3]{field}",
            part(n)
        )
    };
    format!(
        "- Page URL: https://works.example/\n```yaml\n- main [ref=e1]:\n{}```\n",
        lines(20, |n| item(n + 1))
    )
}

pub fn windows_search() -> String {
    lines(6, |n| format!("C:\\works\\src\\pump\\{}.cs:{}:    Open({n});", part(n / 3), 10 + n))
}

fn samples() -> Vec<(&'static str, Step)> {
    vec![
        ("eslint", shell("npx eslint src", eslint())),
        ("jest", shell("npx jest --verbose", jest())),
        ("go_test", shell("go test -v ./...", go_test())),
        ("cargo_build", shell("cargo build", cargo_build())),
        ("gcc", shell("make all", gcc())),
        ("pods", shell("kubectl get pods", pods())),
        ("java_trace", shell("java -jar works.jar", java_trace())),
        ("manifests", shell("helm template chart", manifests())),
        ("checks", shell("pumpctl checks", checks())),
        ("yaml_records", shell("pumpctl list -o yaml", yaml_records())),
        ("xml_records", shell("pumpctl list -o xml", xml_records())),
        ("box_table", shell("sqlite3 -table works.db 'select * from parts'", box_table())),
        ("blame", shell("git blame pump.c", blame())),
        ("git_log", shell("git log", git_log())),
        ("page_snapshot", shell("browser snapshot", page_snapshot())),
        ("windows_search", shell("rg -n Open", windows_search())),
    ]
}

#[test]
fn each_sample_new_and_old() {
    for (name, step) in samples() {
        let step = [step];
        let views = [
            ("low, new", results("low", &step).remove(0)),
            ("medium, new", results("medium", &step).remove(0)),
            ("high, new", results("high", &step).remove(0)),
            ("medium, old", aged("medium", &step)),
        ];
        let (mut shown, mut previous) = (String::new(), &step[0].1);
        for (view, text) in &views {
            shown +=
                &format!("#### {view}\n{}\n", if text == previous { "(no change)" } else { text });
            previous = text;
        }
        insta::assert_snapshot!(name, shown);
    }
}
