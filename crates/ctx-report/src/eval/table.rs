//! A study's results for a terminal.

use super::{Item, Summary};
use crate::show::{grouped, label};

const COLUMNS: [&str; 9] = [
    "",
    "tokens",
    "saved",
    "mean saved",
    "facts lost",
    "soft loss",
    "broken",
    "failed",
    "bill saved",
];

const RISING_BILL: &str =
    "A bill rises when edits to earlier turns lose the prompt cache. `--cache stable` keeps it.";

const NO_MARKERS: &str =
    "Claude caches nothing without markers. With `--add-cache-markers` the bill would fall by";

/// A row for each compressor, then each one's breaches and worst requests.
pub fn table(summaries: &[Summary]) -> String {
    let Some(first) = summaries.first() else { return String::new() };
    let dollars = first.bill.and_then(|bill| bill.before_usd);
    let mut lines = vec![
        format!(
            "{} requests, {} tokens, {} critical facts{}",
            grouped(first.requests),
            grouped(first.tokens_before),
            grouped(first.facts),
            dollars.map_or(String::new(), |usd| format!(", ${usd:.4} for input with caching")),
        ),
        String::new(),
    ];
    let rows: Vec<_> =
        [COLUMNS.map(String::from)].into_iter().chain(summaries.iter().map(row)).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    lines.extend(rows.iter().map(|row| {
        let figures = (1..row.len()).map(|column| format!("  {:>1$}", row[column], width(column)));
        format!("{:1$}{2}", row[0], width(0), figures.collect::<String>())
    }));
    if summaries.iter().any(|summary| summary.bill.is_some_and(|bill| bill.saved_pct < 0.0)) {
        lines.extend(["", RISING_BILL].map(String::from));
    }
    let marked = summaries.iter().filter_map(|summary| {
        Some(format!(
            "{:.1}% at {}",
            summary.bill?.saved_with_markers_pct?,
            label(&summary.name, 60)
        ))
    });
    let marked = marked.collect::<Vec<_>>().join(", ");
    if !marked.is_empty() {
        lines.extend([String::new(), format!("{NO_MARKERS} {marked}.")]);
    }
    for summary in
        summaries.iter().filter(|summary| summary.broken > 0 || !summary.worst.is_empty())
    {
        lines.extend([String::new(), format!("worst for {}:", label(&summary.name, 60))]);
        let breaches = summary.breaches.iter();
        lines.extend(breaches.map(|(breach, count)| format!("  {} in {count}", breach.describe())));
        lines.extend(
            summary
                .worst
                .iter()
                .map(|item| format!("  request {}: {}", item.request, verdict(item))),
        );
    }
    lines.join("\n")
}

fn row(summary: &Summary) -> [String; COLUMNS.len()] {
    [
        label(&summary.name, 60),
        grouped(summary.tokens_after),
        format!("{:.1}%", summary.saved_pct),
        format!("{:.1}%", summary.saved_mean_pct),
        format!("{:.1}%", summary.facts_lost_pct),
        format!("{:.1}", summary.soft_loss_mean),
        grouped(summary.broken),
        grouped(summary.failed),
        summary.bill.map_or("-".into(), |bill| format!("{:.1}%", bill.saved_pct)),
    ]
}

fn verdict(item: &Item) -> String {
    if let Some(failure) = &item.failure {
        return format!("failed: {}", label(failure, 200));
    }
    let mut notes: Vec<String> =
        item.breaches.iter().map(|breach| breach.describe().into()).collect();
    notes.push(format!("{:.0}% saved, soft loss {:.1}", item.saved_pct, item.soft_loss));
    if item.facts_lost > 0 {
        let examples: Vec<_> = item.examples.iter().map(|fact| label(fact, 32)).collect();
        let more = if item.facts_lost > examples.len() { " …" } else { "" };
        notes.push(format!(
            "{} of {} facts lost: {}{more}",
            item.facts_lost,
            item.facts,
            examples.join(" ")
        ));
    }
    notes.join(", ")
}
