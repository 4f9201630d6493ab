//! Seeded text of the kinds that requests hold. Sentences come from a grammar with coined names, so
//! that the vocabulary keeps growing with the size and few sentences repeat, as in real text.

use fastrand::Rng;
use serde_json::{Value, json};

const SUBJECTS: &str = "the committee|our supplier|the night shift|a second survey|the old bridge|\
    each tenant|the scheduler|my landlord|the archive|this contract|the harbour office|most patients|\
    the import job|a local bakery|the regional board|their insurer|the cache|the orchestra|the new sensor";
const VERBS: &str = "delays|approves|replaces|measures|rejects|stores|reviews|publishes|doubles|\
    depends on|does not cover|pays for|reports|inspects|borrows|is able to reuse|never shares|renews";
const ADJECTIVES: &str = "annual|damaged|coastal|temporary|encrypted|overdue|public|manual|northern|\
    spare|medieval|shared|frozen|optional|quarterly|fragile|wooden|duplicate|urgent|approximate";
const NOUNS: &str = "invoice|timetable|reservoir|licence|manuscript|shipment|index|vaccine|turbine|\
    budget|certificate|harvest|database|lease|sample|mural|payroll|tunnel|forecast|refund|archive|\
    battery|permit|recipe|backup|survey|pipeline|ticket|warranty|garden|queue|application programming interface";
const LINKS: &str =
    "because|although|in order to show that|unless|due to the fact that|while|so that|after";
const OPENERS: &str = "Great question! |Certainly! |Sure, I can help with that. |||";
const CLOSERS: &str = "I hope this helps!|Let me know if you have any other questions.|||";
const SYLLABLES: &str =
    "ka|lor|ven|mi|tas|bro|ne|dul|sha|rin|po|gel|thi|mar|os|fen|cu|wald|ley|zor";
const FOREIGN: &str = "Die Lieferung verzögert sich wegen des Sturms.|El informe se publicará el lunes.|\
    会议改到下周三上午举行。|Поставка задерживается из-за шторма.|新しい橋は来年の春に完成します。";

pub struct Writer(Rng);

impl Writer {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.u32(..limit as u32) as usize
    }

    fn pick(&mut self, choices: &'static str) -> &'static str {
        let at = self.below(choices.split('|').count());
        choices.split('|').nth(at).unwrap_or_default()
    }

    /// Joins `count` results of `write`.
    pub fn several(
        &mut self,
        count: usize,
        separator: &str,
        mut write: impl FnMut(&mut Self) -> String,
    ) -> String {
        (0..count).map(|_| write(self)).collect::<Vec<_>>().join(separator)
    }

    pub fn name(&mut self) -> String {
        let syllables = 2 + self.below(3);
        capitalised(&self.several(syllables, "", |writer| writer.pick(SYLLABLES).into()))
    }

    pub fn identifier(&mut self) -> String {
        format!("{}_{}", self.pick(ADJECTIVES), self.pick(NOUNS).replace(' ', "_"))
    }

    pub fn path(&mut self) -> String {
        format!("src/{}/{}.py", self.pick(ADJECTIVES), self.identifier())
    }

    fn clause(&mut self) -> String {
        let subject = if self.below(4) == 0 { self.name() } else { self.pick(SUBJECTS).into() };
        let detail = match self.below(12) {
            0 => format!(" for ${}.{:02}", self.below(9000), self.below(100)),
            1 => format!(" since {}", 1850 + self.below(175)),
            2 => format!(" in {}", self.name()),
            3 => format!(" through `{}`", self.identifier()),
            4 => format!(" of the {} {}", self.pick(ADJECTIVES), self.pick(NOUNS)),
            _ => String::new(),
        };
        format!(
            "{subject} {} the {} {}{detail}",
            self.pick(VERBS),
            self.pick(ADJECTIVES),
            self.pick(NOUNS)
        )
    }

    pub fn sentence(&mut self) -> String {
        match self.below(60) {
            0 => self.pick(FOREIGN).into(),
            1 => format!(
                "See https://example.org/{}/{} for more.",
                self.identifier(),
                self.below(9999)
            ),
            2..30 => {
                format!("{} {} {}.", capitalised(&self.clause()), self.pick(LINKS), self.clause())
            }
            _ => format!("{}.", capitalised(&self.clause())),
        }
    }

    pub fn paragraph(&mut self) -> String {
        let sentences = 2 + self.below(5);
        self.several(sentences, " ", Self::sentence)
    }

    pub fn question(&mut self) -> String {
        format!("Can you tell me whether {}?", self.clause())
    }

    /// An assistant's reply, in Markdown.
    pub fn reply(&mut self) -> String {
        let middle = match self.below(5) {
            0 => format!("```python\n{}\n```", self.code(2)),
            1 => self.several(4, "\n", |writer| {
                format!("- **{}**: {}", writer.name(), writer.sentence())
            }),
            2 => format!("## {}\n\n{}", self.name(), self.paragraph()),
            _ => self.sentence(),
        };
        let reply = format!(
            "{}{}\n\n{middle}\n\n{}",
            self.pick(OPENERS),
            self.paragraph(),
            self.pick(CLOSERS)
        );
        reply.trim_end().into()
    }

    pub fn code(&mut self, functions: usize) -> String {
        self.several(functions, "\n\n", |writer| {
            let [name, argument, other] = [(); 3].map(|()| writer.identifier());
            let limit = writer.below(500);
            format!(
                "def {name}({argument}):\n    if len({argument}) > {limit}:\n        \
                 raise ValueError(\"too long\")\n    return {other}({argument})"
            )
        })
    }

    pub fn log(&mut self, lines: usize) -> String {
        let mut second = self.below(3000);
        self.several(lines, "\n", |writer| {
            second += writer.below(3);
            let event = match writer.below(20) {
                0 => format!(
                    "ERROR {} failed: timeout after {}ms",
                    writer.identifier(),
                    writer.below(9000)
                ),
                1..4 => format!("WARN {}", writer.clause()),
                4..10 => {
                    format!("DEBUG worker {} polled the queue and found it empty", writer.below(8))
                }
                _ => format!(
                    "INFO GET /v1/orders/{} 200 in {}ms",
                    writer.below(99_999),
                    writer.below(400)
                ),
            };
            format!(
                "2026-03-09T{:02}:{:02}:{:02}Z {event}",
                second / 3600 % 24,
                second / 60 % 60,
                second % 60
            )
        })
    }

    pub fn rows(&mut self, count: usize) -> String {
        let rows = (0..count).map(|row| {
            json!({
                "id": 10_000 + row,
                "customer": {"name": self.name(), "tier": self.pick("free|team|business")},
                "currency": "EUR",
                "total": self.below(90_000) as f64 / 100.0,
                "status": self.pick("paid|paid|open|refunded"),
                "note": (self.below(5) == 0).then(|| self.clause()),
            })
        });
        format!("{:#}", Value::from_iter(rows))
    }

    pub fn search_results(&mut self, files: usize) -> String {
        self.several(files, "\n", |writer| {
            let path = writer.path();
            writer.several(3, "\n", |writer| {
                format!("{path}:{}:    return {}(item)", writer.below(900), writer.identifier())
            })
        })
    }

    pub fn web_page(&mut self, paragraphs: usize) -> String {
        let links = self.several(6, "", |writer| {
            format!("<li><a href=\"/{}\">{}</a></li>", writer.identifier(), writer.name())
        });
        let body = self.several(paragraphs, "\n", |writer| {
            format!("<div class=\"row\"><p>{}</p></div>", writer.paragraph())
        });
        format!(
            "<!DOCTYPE html>\n<html><head><style>.row{{margin:0}}</style></head>\n\
             <body><nav><ul>{links}</ul></nav>\n<main>{body}</main></body></html>"
        )
    }

    /// Letters and digits, with no space or line end.
    pub fn unbroken(&mut self, bytes: usize) -> String {
        (0..bytes).map(|_| self.0.alphanumeric()).collect()
    }
}

fn capitalised(text: &str) -> String {
    text[..1].to_ascii_uppercase() + &text[1..]
}
