//! Cache-stable mode. Passages are cut once, for the question that they arrive with. What a later
//! question needs of the rest is restated beside it, so that all before it stays in the cache.

use ctx_core::{Edits, HIGH, PartId, Splice, View, With, marker, steps};
use ctx_value::fill_budget;

use crate::layout::Certainty;
use crate::passage::Keep;
use crate::question::Question;
use crate::ranking::Ranking;
use crate::retrieval::Retrieval;
use crate::tuning::{BESIDE_NEW_PASSAGES, FEWEST_PASSAGES, MOST_FOLLOW_UPS, REMEMBERED_RETRIEVALS};

/// Text that is counted alone may take a few tokens more where it joins other text.
const SEAM_TOKENS: usize = 3;

pub fn thin(view: &View<'_>, aggressiveness: f64) -> Option<Edits> {
    let mut history = History::new(view, aggressiveness);
    for step in steps(view.turns) {
        let first = history.found.passages.len();
        let asker = history.found.read_step(view, step, Certainty::Remark);
        history.sent.resize(history.found.passages.len(), Keep::All);
        let Some(question) = history.found.question() else { continue };
        let earlier = history.retrievals.len();
        let cuts = history.cut(first, &question);
        let restated = asker.map(|asker| (asker, history.restate(earlier, &question)));
        history.record(cuts, restated);
    }
    (!history.retrievals.is_empty()).then_some(history.edits)
}

struct History<'v, 'a> {
    view: &'v View<'a>,
    aggressiveness: f64,
    found: Retrieval,
    /// What the model has been shown of each passage, or `All` if no more can be.
    sent: Vec<Keep>,
    /// The position of the first passage of each step that brought some.
    retrievals: Vec<usize>,
    /// How many questions have been asked since the last of those.
    follow_ups: usize,
    edits: Edits,
    /// How many of the edits have been counted, and the tokens that they save.
    counted: usize,
    saved: usize,
}

impl<'v, 'a> History<'v, 'a> {
    fn new(view: &'v View<'a>, aggressiveness: f64) -> Self {
        let (found, sent, retrievals, edits) = Default::default();
        Self {
            view,
            aggressiveness,
            found,
            sent,
            retrievals,
            follow_ups: 0,
            edits,
            counted: 0,
            saved: 0,
        }
    }

    /// Cuts the passages from position `first` on, which have just arrived.
    fn cut(&mut self, first: usize, question: &Question) -> Edits {
        let (view, passages) = (self.view, &self.found.passages[first..]);
        if passages.len() < FEWEST_PASSAGES || passages.iter().all(|passage| passage.is_fixed) {
            return Edits::default();
        }
        self.retrievals.push(first);
        self.follow_ups = 0;
        // A tool's text must not be restated as the user's. So it is cut only where the caller has
        // accepted that the model may have to fetch it again.
        let may_be_fetched = view.recall || self.aggressiveness >= HIGH;
        let parts = &self.found.parts[first..];
        let can_restate = |id: &PartId| view.part(*id).output.is_none();
        let may_cut =
            |id: &PartId| can_restate(id) || may_be_fetched || view.part(*id).only_passages;
        if !parts.iter().any(may_cut) {
            return Edits::default();
        }
        let ranking = Ranking::new(passages, question);
        let mut keep = ranking.select(ranking.threshold(self.aggressiveness));
        for ((id, keep), sent) in parts.iter().zip(&mut keep).zip(&mut self.sent[first..]) {
            if can_restate(id) {
                sent.clone_from(keep);
            } else if !may_cut(id) {
                *keep = Keep::All;
            }
        }
        self.found.edits(view, first, &keep)
    }

    /// The splices that bring back what this question needs of the first `earlier` retrievals.
    fn restate(&mut self, earlier: usize, question: &Question) -> Vec<Splice> {
        let new = self.retrievals.get(earlier).copied();
        let remembered = if new.is_some() { 1 } else { REMEMBERED_RETRIEVALS };
        let Some(&first) = self.retrievals[earlier.saturating_sub(remembered)..earlier].first()
        else {
            return Vec::new();
        };
        let end = new.unwrap_or(self.sent.len());
        if self.sent[first..end].iter().all(|sent| *sent == Keep::All) {
            return Vec::new();
        }
        self.follow_ups += usize::from(new.is_none());
        let ranking = Ranking::new(&self.found.passages[first..], question);
        let threshold = match new {
            Some(_) if !ranking.can_tell() => return Vec::new(),
            Some(_) => BESIDE_NEW_PASSAGES,
            None if self.follow_ups >= MOST_FOLLOW_UPS => 0.0,
            None => ranking.threshold(self.aggressiveness),
        };
        // The new passages are rivals in the ranking, but there is nothing to restate of them.
        let mut sent = self.sent[first..].to_vec();
        sent[end - first..].fill(Keep::All);
        // A passage comes back whole, since half of one is hard to read away from its other half.
        let needed = ranking.select(threshold).into_iter().zip(&sent);
        let whole = |(needed, sent): (Keep, &Keep)| match needed {
            Keep::Nothing => sent.clone(),
            _ => Keep::All,
        };
        let mut wanted: Vec<Keep> = needed.map(whole).collect();
        let (mut splices, size) = self.restatement(first, &sent, &wanted);
        if splices.is_empty() {
            return splices;
        }
        // The request must not grow, and the first cut's markers have taken some of its room.
        for (id, splices) in &self.edits.splice[self.counted..] {
            let before = self.view.part(*id).text.tokens();
            let after = self.view.spliced(*id, splices).map_or(before, |text| text.tokens());
            let restates =
                splices.iter().any(|splice| matches!(splice.with, With::Restated { .. }));
            let after = if restates { after } else { after.min(before) };
            self.saved = (self.saved + before).saturating_sub(after);
        }
        self.counted = self.edits.splice.len();
        let room = self.saved.saturating_sub(SEAM_TOKENS);
        if size > room {
            (splices, wanted) = fill_budget(room, |allowance| {
                let wanted = ranking.fill(sent.clone(), threshold, allowance);
                let (splices, size) = self.restatement(first, &sent, &wanted);
                ((splices, wanted), size)
            });
        }
        self.sent[first..end].clone_from_slice(&wanted[..end - first]);
        splices
    }

    /// Splices that state what is wanted and has not been sent, under each passage's label, and
    /// their tokens.
    fn restatement(&self, first: usize, sent: &[Keep], wanted: &[Keep]) -> (Vec<Splice>, usize) {
        let plain = |text: &str| Splice::text(0..0, text);
        let mut splices = Vec::new();
        for (at, (sent, wanted)) in (first..).zip(sent.iter().zip(wanted)) {
            let (passage, from) = (&self.found.passages[at], self.found.parts[at]);
            let (text, span) = (&self.view.part(from).text, &passage.span);
            let runs = match (sent, wanted) {
                _ if sent == wanted => continue,
                (Keep::Nothing, Keep::All) => vec![(span.body.clone(), 0.0)],
                _ => passage.runs(|unit| wanted.has(unit) && !sent.has(unit)),
            };
            let Some(((start, _), (end, _))) = runs.first().zip(runs.last()) else { continue };
            let restated =
                |range: &std::ops::Range<usize>| Splice::restated(0, from, &text[range.clone()]);
            let (ahead, after) = span
                .labels
                .iter()
                .partition::<Vec<_>, _>(|label| span.is_quoted || label.start < span.body.start);
            for label in ahead {
                splices.push(restated(label));
                splices.extend(span.is_quoted.then(|| plain("\n")));
            }
            splices.extend((start.start > span.body.start).then(|| plain("… ")));
            for (run, _) in &runs {
                splices.extend((run != start).then(|| plain(" … ")));
                splices.push(restated(run));
            }
            splices.extend((end.end < span.body.end).then(|| plain(" …")));
            splices.extend(after.into_iter().map(restated));
            splices.push(plain("\n\n"));
        }
        if !splices.is_empty() {
            splices.insert(0, plain(&format!("{}\n", marker::RESTATED)));
        }
        let text = splices.iter().filter_map(|splice| match &splice.with {
            With::Text(text) | With::Restated { text, .. } => Some(text.as_str()),
            _ => None,
        });
        let size = (self.view.count)(&text.collect::<String>());
        (splices, size)
    }

    /// A part takes one edit, so the request's own cuts and what it restates go together.
    fn record(&mut self, mut cuts: Edits, restated: Option<(PartId, Vec<Splice>)>) {
        if let Some((asker, mut splices)) = restated.filter(|(_, splices)| !splices.is_empty()) {
            match cuts.splice.iter_mut().find(|(id, _)| *id == asker) {
                Some((_, own)) => own.append(&mut splices),
                None => cuts.splice.push((asker, splices)),
            }
        }
        self.edits.splice.append(&mut cuts.splice);
        self.edits.drop.append(&mut cuts.drop);
    }
}
