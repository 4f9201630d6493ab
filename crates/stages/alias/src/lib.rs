//! Gives a long name that keeps coming back a short alias.
//!
//! Earlier turns are never rewritten. The alias is defined in the first text where the name has
//! come up often enough and where the uses that follow already repay the definition.

mod names;

use std::ops::Range;

use ctx_core::{
    Descriptor, Edits, Kind, OptionKind, OptionSpec, Phase, Stage, StageError, Text, View,
    inventory,
};
use ctx_phrases::{authored, is_among, is_editable, previous_tokens};
use ctx_text::splice;
use rustc_hash::FxHashMap;

use names::{Acronyms, initials, names};

inventory::submit!(Descriptor {
    name: "alias",
    summary: "Defines initials for a long name that keeps coming back, and uses them from then on.",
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
        let fewest_letters = if options.aggressiveness > 0.5 { 2 } else { 3 };
        Ok(Box::new(Alias { min_uses: options.integer("min_uses"), fewest_letters }))
    },
});

/// Initials that a reader would take for something else.
const FAMILIAR: &str = "AI|AM|AN|AS|AT|BC|BE|BY|DC|DO|ER|EU|GO|HE|HR|ID|IF|IN|IP|IS|IT|ME|ML|MY|\
    NO|OF|OK|ON|OR|OS|PC|PM|PR|SO|TO|TV|UI|UK|UN|UP|US|WE|ALL|AND|API|ARE|ASS|BUT|CAN|CEO|CIA|CPU|\
    CSS|DNA|FBI|FOR|GDP|GPS|GPU|HIV|IRS|KKK|NOT|PDF|RAM|SEX|SQL|THE|URL|USA|USB|USD|WAS|WHO|WTF|\
    YES|YOU";

/// Words that make a name that of a body or a scheme. A person's name, a place or a title has to be
/// written out in letters and forms, where a model might put the alias.
const INSTITUTIONS: &str = "academy|act|administration|agency|agreement|alliance|association|\
    authority|bank|board|bureau|center|centre|college|commission|committee|corporation|council|\
    court|department|directive|federation|foundation|framework|fund|group|hospital|initiative|\
    institute|league|ministry|network|office|organisation|organization|plan|platform|policy|\
    program|programme|project|protocol|regulation|scheme|service|services|society|standard|system|\
    team|trust|union|university";

/// The tokens of " (" and ")".
const BRACKETS: usize = 2;

struct Alias {
    min_uses: usize,
    /// Two letters mean too many things to be safe, so only the strongest preset invents them.
    fewest_letters: usize,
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
        Ok(texts
            .filter_map(|text| Some((text.id, glossary.shorten(text.id.turn, &text.part.text)?)))
            .collect())
    }

    fn phase(&self, _: Kind, _: bool) -> Phase {
        Phase::Reference
    }
}

impl<'a> Glossary<'a> {
    fn shorten(&mut self, turn: usize, text: &'a Text) -> Option<String> {
        let mut found: Vec<_> = names(text).collect();
        found.sort_by_key(|range| &text[range.clone()]);
        let (mut swaps, mut invented) = (Vec::new(), Vec::new());
        for places in found.chunk_by(|a, b| text[a.clone()] == text[b.clone()]) {
            let (name, mut places) = (&text[places[0].clone()], places.to_vec());
            self.note(name, &mut places, text);
            let known = &self.names[name];
            let may_invent =
                || places.len() >= 2 && name.split(' ').any(|word| is_among(word, INSTITUTIONS));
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
            let horizon = if self.view.stable { turn + 1 } else { self.view.turns.len() };
            let is_vague = alias.len() < self.stage.fewest_letters || is_among(&alias, FAMILIAR);
            if is_ours && (is_vague || self.acronyms.is_used(&alias, horizon)) {
                continue;
            }
            if is_new {
                let first = places.remove(0);
                swaps.push((first.end..first.end, format!(" ({alias})")));
                self.claims.insert(alias.clone(), 1);
                invented.push((name, alias.clone()));
            }
            swaps.extend(places.into_iter().map(|range| (range, alias.clone())));
        }
        swaps.sort_by_key(|(range, _)| range.start);
        let shortened = (!swaps.is_empty()).then(|| splice(text, &swaps))?;
        // A definition counts only if the guard is sure to take the edit that makes it.
        let is_sure = || {
            (self.view.protected)(text).is_empty() && (self.view.count)(&shortened) < text.tokens()
        };
        if !invented.is_empty() && !is_sure() {
            return None;
        }
        for (name, initials) in invented {
            self.names.entry(name).or_default().alias = Some(Defined { initials, invented: true });
        }
        Some(shortened)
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

/// After "a" or "an" the article might have to change, and before a bracket the name is explained.
/// "Board of Appeal" is another name than "Board".
fn is_replaceable(text: &Text, range: &Range<usize>) -> bool {
    let goes_on = |link: &str| {
        text[range.end..].strip_prefix(link).is_some_and(|on| on.starts_with(char::is_uppercase))
    };
    !previous_tokens(&text[..range.start]).next().is_some_and(|word| is_among(word, "a|an"))
        && !text[range.end..].starts_with(" (")
        && ![" of ", " of the ", " for ", " on ", " & "].into_iter().any(goes_on)
        && is_editable(text, range)
}
