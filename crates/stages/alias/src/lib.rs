//! Gives a long name that keeps coming back a short alias.
//!
//! Earlier turns are never rewritten. The alias is defined in the first text where the name has
//! come up often enough and where the uses that follow already repay the definition.

mod names;

use std::ops::Range;

use ctx_core::{
    Descriptor, Edits, HIGH, Kind, OptionKind, OptionSpec, PartId, Phase, Splice, Stage,
    StageError, Text, View, inventory,
};
use ctx_phrases::{authored, is_editable, previous_tokens};
use ctx_text::lists::List;
use rustc_hash::FxHashMap;

use names::{Acronyms, initials, names};

inventory::submit!(Descriptor {
    name: "alias",
    summary: "Writes a long name as the initials that the conversation has defined for it. From 0.7, it also defines initials for a name that keeps coming back.",
    example: (
        "Ask the Tarvik Harbour Pilotage Board. The Tarvik Harbour Pilotage Board meets today, and the Tarvik Harbour Pilotage Board decides.",
        "Ask the Tarvik Harbour Pilotage Board (THPB). The THPB meets today, and the THPB decides.",
    ),
    keeps: "Earlier turns, the names of people and places, names whose initials already mean \
            something, and all that `lexical` keeps apart from names.",
    loses: "Nothing, but the model may use the alias in its reply.",
    options: &[OptionSpec::new(
        "min_uses",
        OptionKind::Integer(3),
        "How often a name must have come up before it gets an alias.",
    )],
    build: |options| {
        Ok(Box::new(Alias {
            min_uses: options.integer("min_uses"),
            invents: options.aggressiveness >= HIGH,
        }))
    },
});

static FAMILIAR: List = List::new("familiar-initials");
static INSTITUTIONS: List = List::new("institution");
static NAME_LINKS: List = List::new("name-link");

/// The tokens of " (" and ")".
const BRACKETS: usize = 2;

struct Alias {
    min_uses: usize,
    /// The model may use an alias in its reply, so only the strongest preset makes one up.
    invents: bool,
}

#[derive(Default)]
struct Name {
    uses: usize,
    alias: Option<Defined>,
}

struct Defined {
    initials: String,
    /// Whether we made it up. If so it is retired when the conversation uses the same letters.
    invented: bool,
}

struct Glossary<'a> {
    view: &'a View<'a>,
    stage: &'a Alias,
    names: FxHashMap<&'a str, Name>,
    /// Initials that have been defined, with how many names claim them.
    claims: FxHashMap<String, usize>,
    acronyms: Acronyms<'a>,
}

impl Stage for Alias {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let mut glossary = Glossary {
            view,
            stage: self,
            names: FxHashMap::default(),
            claims: FxHashMap::default(),
            acronyms: Acronyms::new(view.turns),
        };
        let texts = authored(view).into_iter().filter(|text| text.may_reword());
        Ok(Edits::of_splices(texts.map(|text| (text.id, glossary.shorten(text.id)))))
    }

    fn phase(&self, _: Kind, _: bool) -> Phase {
        Phase::Reference
    }
}

impl<'a> Glossary<'a> {
    fn shorten(&mut self, id: PartId) -> Vec<Splice> {
        let text = &self.view.part(id).text;
        if !self.stage.invents && self.claims.is_empty() && !may_define(text) {
            return Vec::new();
        }
        let mut found: Vec<_> = names(text).collect();
        found.sort_by_key(|range| &text[range.clone()]);
        let (mut swaps, mut invented) = (Vec::new(), Vec::new());
        for places in found.chunk_by(|a, b| text[a.clone()] == text[b.clone()]) {
            let (name, mut places) = (&text[places[0].clone()], places.to_vec());
            self.note(name, &mut places, text);
            let known = &self.names[name];
            let may_invent = || self.stage.invents && places.len() >= 2 && INSTITUTIONS.is_in(name);
            if known.uses < self.stage.min_uses || (known.alias.is_none() && !may_invent()) {
                continue;
            }
            let alias =
                known.alias.as_ref().map_or_else(|| initials(name), |alias| alias.initials.clone());
            let (is_new, is_ours) =
                (known.alias.is_none(), known.alias.as_ref().is_none_or(|a| a.invented));
            let cost = (self.view.count)(&format!(" {alias}"));
            let saving = (self.view.count)(&format!(" {name}")).saturating_sub(cost);
            places.retain(|range| saving > usize::from(is_ours) && is_replaceable(text, range));
            let claims = self.claims.get(&alias).copied().unwrap_or(0);
            let repays = places.len().saturating_sub(1) * saving > cost + BRACKETS;
            if places.is_empty() || claims != usize::from(!is_new) || (is_new && !repays) {
                continue;
            }
            // Without a cache to keep, later turns can be checked as well.
            let horizon = if self.view.stable { id.turn + 1 } else { self.view.turns.len() };
            if is_ours && (FAMILIAR.holds(&alias) || self.acronyms.is_used(&alias, horizon)) {
                continue;
            }
            if is_new {
                let first = places.remove(0);
                swaps.push(Splice::text(first.end..first.end, format!(" ({alias})")));
                self.claims.insert(alias.clone(), 1);
                invented.push((name, alias.clone()));
            }
            swaps.extend(places.into_iter().map(|range| Splice::text(range, &alias)));
        }
        // A definition counts only if the guard is sure to take the edit that makes it.
        let is_sure = || {
            (self.view.protected)(text).is_empty()
                && self.view.spliced(id, &swaps).is_some_and(|new| new.tokens() < text.tokens())
        };
        if !invented.is_empty() && !is_sure() {
            return Vec::new();
        }
        for (name, initials) in invented {
            self.names.entry(name).or_default().alias = Some(Defined { initials, invented: true });
        }
        swaps
    }

    /// Counts a name's uses, and adopts an alias that the text itself defines. Places up to that
    /// definition are taken out of the list.
    fn note(&mut self, name: &'a str, places: &mut Vec<Range<usize>>, text: &str) {
        let known = self.names.entry(name).or_default();
        known.uses += places.len();
        let defines = |range: &Range<usize>| {
            let bracketed = text[range.end..].strip_prefix(" (");
            bracketed
                .and_then(|rest| rest.strip_prefix(&initials(name)))
                .is_some_and(|rest| rest.starts_with(')'))
        };
        if known.alias.is_none()
            && let Some(index) = places.iter().position(defines)
        {
            places.drain(..=index);
            *self.claims.entry(initials(name)).or_default() += 1;
            known.alias = Some(Defined { initials: initials(name), invented: false });
        }
    }
}

/// Whether the text has capitals in brackets.
fn may_define(text: &str) -> bool {
    text.match_indices('(')
        .any(|(at, _)| matches!(text.as_bytes()[at + 1..], [b'A'..=b'Z', b'A'..=b'Z', ..]))
}

/// After "a" or "an" the article might have to change, and before a bracket the name is explained.
/// "Board of Appeal" is another name than "Board".
fn is_replaceable(text: &Text, range: &Range<usize>) -> bool {
    let after = text[range.end..].strip_prefix(' ');
    let linked =
        after.and_then(|after| after.strip_prefix('&').or_else(|| NAME_LINKS.strip(after)));
    let is_article = |word: &str| word.eq_ignore_ascii_case("a") || word.eq_ignore_ascii_case("an");
    !previous_tokens(&text[..range.start]).next().is_some_and(is_article)
        && !text[range.end..].starts_with(" (")
        && !linked.is_some_and(|rest| rest.trim_start_matches(' ').starts_with(char::is_uppercase))
        && is_editable(text, range)
}
