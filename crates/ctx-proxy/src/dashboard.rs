//! The page at `/dashboard`. It is made of numbers alone, and needs no script.

use std::time::Duration;

use crate::totals::{Bill, Totals};

pub(crate) const HEADERS: [(&str, &str); 3] = [
    ("content-type", "text/html; charset=utf-8"),
    ("content-security-policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:"),
    ("cache-control", "no-store"),
];

/// The area of the plot that the lines fill. `dashboard.html` leaves room around it for labels.
const WIDTH: f64 = 720.0;
const HEIGHT: f64 = 240.0;
/// The gaps between labels on each axis.
const TICKS: u32 = 4;

/// The page for these totals over time, of which the last are the present ones.
pub(crate) fn page(timeline: &[(Duration, Totals)], is_shadow: bool) -> String {
    let (uptime, totals) = timeline.last().copied().unwrap_or_default();
    let unit = if totals.is_priced() { Unit::Dollars } else { Unit::Tokens };
    let (bill, usage) = (unit.bill(&totals), totals.usage);
    let hit_rate = match usage.input {
        0 => "none yet".into(),
        input => format!("{:.1}%", 100.0 * usage.cached as f64 / input as f64),
    };
    let priced = format!(
        "Requests for models without a price: {}. The others cost {} without ctxpress and {} with it.",
        grouped(totals.unpriced),
        Bill::dollars(totals.usd.without),
        Bill::dollars(totals.usd.with),
    );
    let shadow =
        "Shadow mode: requests go as they came, and savings are what they would have been.";
    let notes = [is_shadow.then_some(shadow), (totals.unpriced > 0).then_some(&priced)];
    let fields = [
        ("uptime", clock(uptime)),
        ("notes", notes.iter().flatten().map(|note| format!("<p class=note>{note}</p>")).collect()),
        ("unit", unit.name().into()),
        ("without", unit.show(bill.without)),
        ("with", unit.show(bill.with)),
        ("saved", unit.show(bill.saved())),
        ("percent", format!("{:.1}%", bill.percent_saved())),
        ("plot", plot(timeline, unit, uptime, bill.without.max(bill.with))),
        ("requests", grouped(totals.requests)),
        ("uncompressed", grouped(totals.uncompressed)),
        ("before", grouped(totals.tokens_before)),
        ("after", grouped(totals.tokens_after)),
        ("input", grouped(usage.input)),
        ("cached", grouped(usage.cached)),
        ("written", grouped(usage.written)),
        ("hit_rate", hit_rate),
    ];
    let template = include_str!("dashboard.html").to_owned();
    fields.iter().fold(template, |page, (name, value)| page.replace(&format!("{{{name}}}"), value))
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Dollars,
    Tokens,
}

impl Unit {
    fn name(self) -> &'static str {
        if self == Self::Dollars { "US dollars" } else { "tokens at the input price" }
    }

    fn bill(self, totals: &Totals) -> Bill {
        if self == Self::Dollars { totals.usd } else { totals.bill }
    }

    fn show(self, amount: f64) -> String {
        if self == Self::Dollars { Bill::dollars(amount) } else { grouped(amount.round() as i64) }
    }
}

/// The grid, its labels, and a stepped line for each side of the bill.
fn plot(timeline: &[(Duration, Totals)], unit: Unit, end: Duration, top: f64) -> String {
    if top <= 0.0 {
        return format!(
            r#"<text x="{}" y="{}" class="time">No request yet</text>"#,
            WIDTH / 2.0,
            HEIGHT / 2.0
        );
    }
    let grid = (0..=TICKS).map(|tick| {
        let share = f64::from(tick) / f64::from(TICKS);
        let (x, y, below) = (WIDTH * share, HEIGHT * (1.0 - share), HEIGHT + 22.0);
        let (amount, time) = (unit.show(top * share), clock(end.mul_f64(share)));
        format!(
            r#"<path class="grid" d="M0 {y}H{WIDTH}"/><text x="-8" y="{y}" class="amount">{amount}</text>
            <text x="{x}" y="{below}" class="time">{time}</text>"#
        )
    });
    let line = |class: &str, side: fn(Bill) -> f64| {
        let step = |(at, totals): &(Duration, Totals)| {
            let y = HEIGHT * (1.0 - side(unit.bill(totals)) / top);
            format!("H{:.1}V{y:.1}", WIDTH * at.div_duration_f64(end))
        };
        let steps: String = timeline.iter().map(step).collect();
        format!(r#"<path class="{class}" d="M0 {HEIGHT}{steps}"/>"#)
    };
    grid.chain([line("without", |bill| bill.without), line("with", |bill| bill.with)]).collect()
}

fn clock(time: Duration) -> String {
    let seconds = time.as_secs();
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// An integer with commas between its thousands.
fn grouped(number: impl ToString) -> String {
    let mut text = number.to_string();
    let first_digit = usize::from(text.starts_with('-'));
    for at in (first_digit + 1..=text.len()).rev().step_by(3).skip(1) {
        text.insert(at, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_are_grouped() {
        let numbers = [0, 999, 1000, -123, -123_456, 1_234_567];
        assert_eq!(numbers.map(grouped), ["0", "999", "1,000", "-123", "-123,456", "1,234,567"]);
    }
}
