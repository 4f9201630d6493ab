//! The diff as one page that loads nothing and runs nothing.

use ctxpress::StageStats;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Diff, Fate, Span, TurnDiff, labelled};
use crate::show::{grouped, label, percent, visible};

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
/// The colours `.c0` to `.c7` of the style sheet.
const COLORS: usize = 8;
/// Longer conversations put several turns in one bar of the chart.
const MOST_BARS: usize = 120;
/// A span with more lines than this starts folded, to its first few.
const MOST_LINES: usize = 14;
const FOLDED_LINES: usize = 6;

impl Diff<'_> {
    /// A self-contained page. `title` names the request.
    pub fn html(&self, title: &str) -> String {
        let page = Page { diff: self, stages: self.active_stages() };
        let title = label(title, 120);
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " · ctxpress diff" }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    (page.header(&title))
                    div.charts { (page.stage_chart()) (page.turn_chart()) }
                    (controls())
                    main { @for turn in &self.turns { (page.turn(turn)) } }
                }
            }
        }
        .into_string()
    }
}

struct Page<'a> {
    diff: &'a Diff<'a>,
    stages: Vec<&'a StageStats>,
}

impl Page<'_> {
    fn color(&self, stage: &str) -> String {
        let rank = self.stages.iter().position(|active| active.name == stage);
        rank.map_or("plain".into(), |rank| format!("c{}", rank % COLORS))
    }

    fn header(&self, title: &str) -> Markup {
        let stats = self.diff.stats;
        html! {
            header {
                div {
                    h1 { span.muted { "ctxpress diff " } (title) }
                    p.muted {
                        "preset " (label(&stats.compression_level, 40))
                        " · cache " (stats.cache_mode.name())
                        @if let Some(model) = &stats.model { " · " (label(model, 60)) }
                        @if let Some(budget) = stats.token_budget { " · budget " (grouped(budget)) }
                        " · " (stats.turns_after) " of " (stats.turns_before) " messages sent"
                    }
                }
                div.total {
                    strong { (format!("{:.1}% saved", stats.token_savings_pct())) }
                    p.muted {
                        (grouped(stats.tokens_before)) " → " (grouped(stats.tokens_after))
                        @if stats.tokens_are_estimates { " estimated" } " tokens"
                    }
                }
            }
            @for warning in &stats.warnings_emitted { p.warning { (visible(warning)) } }
        }
    }

    fn stage_chart(&self) -> Markup {
        let most = self.stages.first().map_or(0, |stage| stage.tokens_saved);
        html! {
            section {
                h2 { "Tokens saved by stage" }
                @if self.stages.is_empty() { p.muted { "No stage changed this request." } }
                table {
                    @for stage in &self.stages {
                        tr class=(self.color(&stage.name)) {
                            th scope="row" { (label(&stage.name, 40)) }
                            td.bar { div style=(share("width", stage.tokens_saved, most)) {} }
                            td { (grouped(stage.tokens_saved)) }
                        }
                    }
                }
            }
        }
    }

    fn turn_chart(&self) -> Markup {
        let turns = &self.diff.turns;
        let bars = turns.chunks(turns.len().div_ceil(MOST_BARS).max(1));
        let total = |bar: &[TurnDiff<'_>], of: fn(&TurnDiff<'_>) -> usize| {
            bar.iter().map(of).sum::<usize>()
        };
        let tallest =
            bars.clone().map(|bar| total(bar, |turn| turn.tokens_before)).max().unwrap_or(0);
        html! {
            section {
                h2 { "Tokens by turn " span.muted { "grey is sent, colour is saved" } }
                nav.turns {
                    @for bar in bars.clone() {
                        @let (first, last) = (bar[0].turn.origin, bar[bar.len() - 1].turn.origin);
                        @let (before, after) = (total(bar, |turn| turn.tokens_before), total(bar, |turn| turn.tokens_after));
                        @let name = if first == last { format!("turn {first}") } else { format!("turns {first} to {last}") };
                        a href={ "#turn-" (first) } title={ (name) ": " (grouped(before)) " → " (grouped(after)) " tokens" } {
                            @for stage in &self.stages {
                                @let edits = bar.iter().flat_map(|turn| &turn.stages);
                                @let saved: usize = edits.filter(|(name, _)| *name == stage.name).map(|(_, saved)| saved).sum();
                                @if saved > 0 { i class=(self.color(&stage.name)) style=(share("height", saved, tallest)) {} }
                            }
                            i.sent style=(share("height", after, tallest)) {}
                            @if bars.len() <= 30 { small { (first) } }
                        }
                    }
                }
            }
        }
    }

    fn turn(&self, turn: &TurnDiff<'_>) -> Markup {
        let changed = turn.is_changed();
        let first = turn.parts.iter().flatten().next().map(|span| label(span.text, 160));
        html! {
            details.turn.unchanged[!changed].dropped[turn.dropped_by.is_some()] id={ "turn-" (turn.turn.origin) } open[changed] {
                summary {
                    span.muted { (turn.turn.origin) }
                    b { (turn.role()) }
                    @if let Some(tool) = turn.tool() { code { (tool) } }
                    @if let Some(event) = turn.event() { em { (event) } }
                    @for (stage, saved) in &turn.stages {
                        span.tag.(self.color(stage)) { (label(stage, 40)) " −" (grouped(*saved)) }
                    }
                    span.preview.muted { (first.or_else(|| turn.calls().next()).unwrap_or_default()) }
                    span.size { (turn.size()) }
                }
                @for spans in &turn.parts {
                    div.text.output[turn.role() == "tool"] {
                        @for (span, stage) in labelled(spans) { (self.span(span, stage)) }
                    }
                }
                @for call in turn.calls() { div.text.output.muted { "calls " (call) } }
            }
        }
    }

    fn span(&self, span: Span<'_>, labelled: Option<&str>) -> Markup {
        let text = folded(&visible(span.text));
        html! {
            @match span.fate {
                Fate::Kept => (text),
                Fate::Removed(stage) => del title={ "removed by " (label(stage, 40)) } { (text) },
                Fate::Added(stage) => ins title={ "written by " (label(stage, 40)) } { (text) },
            }
            // The style sheet writes the label, so that it is not copied with the text.
            @if let Some(stage) = labelled { span.tag.(self.color(stage)) data-stage=(label(stage, 40)) {} }
        }
    }
}

fn controls() -> Markup {
    html! {
        form {
            div.views role="radiogroup" aria-label="View" {
                label { input #changes type="radio" name="view" checked; "Changes" }
                label { input #original type="radio" name="view"; "Original" }
                label { input #sent type="radio" name="view"; "As sent" }
            }
            label { input #unfold type="checkbox"; " Unfold long passages" }
            span.key { del { "removed" } " " ins { "added" } }
        }
    }
}

/// A long text, with its middle behind a check box. The last line stays, to show where it ends.
fn folded(text: &str) -> Markup {
    let ends: Vec<usize> = text.trim_end().match_indices('\n').map(|(at, _)| at).collect();
    if ends.len() < MOST_LINES {
        return html! { (text) };
    }
    let (from, to) = (ends[FOLDED_LINES - 1], ends[ends.len() - 1]);
    html! {
        (text[..from])
        label.fold data-lines=(grouped(ends.len() - FOLDED_LINES)) { input type="checkbox"; }
        span.middle { (text[from..to]) }
        (text[to..])
    }
}

fn share(property: &str, part: usize, whole: usize) -> String {
    format!("{property}:{:.2}%", percent(part as f64, whole as f64))
}
