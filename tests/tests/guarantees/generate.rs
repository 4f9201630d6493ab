//! Random conversations, independent of any format.

use proptest::prelude::*;
use serde_json::json;

const SUBJECTS: [&str; 8] =
    ["pump", "ferry", "ledger", "orchard", "boiler", "archive", "kiln", "bridge"];
const REMARKS: [&str; 8] = [
    "was inspected in order to find the leak",
    "is not allowed to run after dark",
    "needs a new seal due to the fact that the old one split",
    "tends to be rather quiet, and people are generally happy with it",
    "belongs to the Northern Maintenance Review Board",
    "costs about 1,450 euros a year",
    "liegt am Ufer und ist geschlossen",
    "已经检查过了，没有问题",
];

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: &'static str,
    pub arguments: serde_json::Value,
    pub result: String,
}

/// A reply, and what follows it.
#[derive(Clone, Debug)]
pub enum Step {
    Talk { reply: String, next: String },
    Calls { narration: String, tools: Vec<Tool> },
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub model: Option<&'static str>,
    pub offers_recall: bool,
    pub task: String,
    pub steps: Vec<Step>,
    /// Replies carry signed reasoning from this step on.
    pub signed_from: usize,
}

pub fn sentence() -> impl Strategy<Value = String> {
    (0..8usize, 0..40u32, 0..8usize).prop_map(|(subject, site, remark)| {
        format!("The {} at site {site} {}.", SUBJECTS[subject], REMARKS[remark])
    })
}

pub const CODE: &str =
    "```python\ndef drain(tank):\n    if tank.level:\n        tank.open()  # in order to vent\n```";

fn prose() -> impl Strategy<Value = String> {
    let block = prop_oneof![
        6 => prop::collection::vec(sentence(), 1..6).prop_map(|all| all.join(" ")),
        1 => prop::collection::vec(sentence(), 2..5).prop_map(|all| {
            all.iter().zip(1..).map(|(item, n)| format!("{n}. {item}")).collect::<Vec<_>>().join("\n")
        }),
        1 => Just(CODE.to_owned()),
        1 => Just("I hope this helps! Let me know if you have any other questions.".to_owned()),
    ];
    prop::collection::vec(block, 1..4).prop_map(|blocks| blocks.join("\n\n"))
}

fn request() -> impl Strategy<Value = String> {
    (0..8usize, 0..40u32)
        .prop_map(|(subject, site)| format!("What about the {} at site {site}?", SUBJECTS[subject]))
}

pub const ERROR: &str = "error: linker `cc` failed on valve_driver.o";

fn tool() -> impl Strategy<Value = Tool> {
    let records = (2..25usize, 0..3usize).prop_map(|(count, page)| {
        let row = |n| json!({"id": 1000 * page + n, "kind": SUBJECTS[n % 8], "owner": {"team": "north"}, "note": null});
        let result = serde_json::to_string_pretty(&json!({"rows": (0..count).map(row).collect::<Vec<_>>()}));
        Tool { name: "list_sites", arguments: json!({"page": page}), result: result.unwrap() }
    });
    let log = (3..60usize, any::<bool>()).prop_map(|(count, fails)| {
        let mut lines: Vec<String> = (0..count)
            .map(|n| format!("\x1b[32mok\x1b[0m compiled unit {n} of the plant in {}ms", 7 * n))
            .collect();
        lines.extend(fails.then(|| ERROR.to_owned()));
        Tool { name: "shell", arguments: json!({"cmd": "make"}), result: lines.join("\n") }
    });
    let file = (0..3usize, any::<bool>()).prop_map(|(n, is_json)| {
        let code: String = (0..8 + 6 * n).map(|at| format!("def rule_{n}_{at}(x):\n    return x  *  {at}\n\n\n\n")).collect();
        let data = format!("{{\n    \"retries\": {n}.0,\n    \"hosts\": [\n        \"a\",\n        \"b\"\n    ]\n}}\n");
        let (path, result) = if is_json { (format!("conf{n}.json"), data) } else { (format!("rules{n}.py"), code) };
        Tool { name: "fetch_source", arguments: json!({"path": path}), result }
    });
    let write = (0..3usize, 20..60usize).prop_map(|(n, lines)| {
        let content: String = (0..lines).map(|at| format!("limit_{n}_{at} = {at}\n")).collect();
        let arguments = json!({"path": format!("limits{n}.py"), "content": content});
        Tool { name: "write_source", arguments, result: "Saved.".into() }
    });
    prop_oneof![records, log, file, write]
}

/// `calls` and `signed` are how often, in ten, a step calls tools and a script has signed reasoning.
pub fn script(calls: u32, signed: u32) -> impl Strategy<Value = Script> {
    let talk = (prose(), request()).prop_map(|(reply, next)| Step::Talk { reply, next });
    let calling = (sentence(), prop::collection::vec(tool(), 1..3))
        .prop_map(|(narration, tools)| Step::Calls { narration, tools });
    let step = (0..10u32, talk, calling)
        .prop_map(move |(roll, talk, calling)| if roll < calls { calling } else { talk });
    (request(), prop::collection::vec(step, 1..14), 0..10u32, 0..6usize).prop_map(
        move |(task, steps, roll, from)| Script {
            task,
            steps,
            signed_from: if roll < signed { from } else { usize::MAX },
            ..Script::default()
        },
    )
}

/// A patrol of so many steps, long enough for compactions to pay. The user speaks at every tenth.
pub fn long_run(steps: usize) -> Script {
    let step = |n: usize| {
        let line = |at: usize| {
            let post: String = "abcdefghij".chars().cycle().skip(at + n).take(3 + at % 5).collect();
            let (crew, way) =
                (["day", "night", "relief"][(at + n) % 3], "around ".repeat(1 + (at * 7 + n) % 11));
            format!("{post}the {crew} crew walked {way} the yard and found it quiet\n")
        };
        let result = format!("report {n}\n{}", (0..60).map(line).collect::<String>());
        let tools = vec![Tool { name: "patrol", arguments: json!({"round": n}), result }];
        match n % 10 {
            9 => Step::Talk { reply: "All is quiet.".into(), next: format!("Go on from {n}.") },
            _ => Step::Calls { narration: "Next.".into(), tools },
        }
    };
    let steps = (0..steps).map(step).collect();
    Script { task: "Patrol the yard.".into(), steps, signed_from: usize::MAX, ..Script::default() }
}

impl Script {
    /// The request that was sent after this many steps.
    pub fn first(&self, steps: usize) -> Self {
        Self { steps: self.steps[..steps].to_vec(), ..self.clone() }
    }

    pub fn latest_request(&self) -> &str {
        let mut asked = self.steps.iter().rev().filter_map(|step| match step {
            Step::Talk { next, .. } => Some(next),
            Step::Calls { .. } => None,
        });
        asked.next().unwrap_or(&self.task)
    }
}
