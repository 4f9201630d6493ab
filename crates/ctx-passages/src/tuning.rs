//! The numbers that decide what stays.
//!
//! Each passage has a *need* from 0 to 1, where the best match has 1, and each of its units a
//! *score* up to that need. A unit stays if its score reaches the *threshold*.

/// The threshold at aggressiveness 1. It falls with the square of the aggressiveness.
pub const HIGHEST_THRESHOLD: f32 = 0.47;
/// With fewer passages, no word's rarity says anything.
pub const FEWEST_PASSAGES: usize = 3;
/// Nothing is cut if the passages have only the first share of the question's words, since it is
/// then a paraphrase. The threshold is at its full height from the second.
pub const LEAST_COVERAGE: f32 = 0.25;
pub const FULL_COVERAGE: f32 = 0.6;

/// Against a word of the question, what it counts to find: two of its words in a row,
pub const PAIR: f32 = 0.5;
/// one of its names with the capital,
pub const CAPITAL: f32 = 0.8;
/// a word that starts as one of its words does,
pub const RELATIVE: f32 = 0.3;
/// one character of a script without spaces,
pub const CHARACTER: f32 = 0.3;
/// and a word of the exchange that it follows up.
pub const CONTEXT: f32 = 0.35;

/// BM25's saturation and length normalisation.
pub const K1: f32 = 2.0;
pub const B: f32 = 0.5;
/// A passage's need is its match, as a share of the best, to this power.
pub const STEEPNESS: f32 = 2.5;
/// The need of a passage that has as many of the question's words as any.
pub const FULL_MATCH: f32 = 0.45;
/// The need of a passage whose title the question names in full.
pub const NAMED: f32 = 0.45;
/// The need of the best passage that has a rare name of the question.
pub const ONLY_HOLDER: f32 = 0.5;
/// The need of the retriever's top hit, of a correction, and of a candidate for a count or a list.
/// Up to `high`, it keeps the whole passage.
pub const TRUSTED: f32 = 0.6;
/// The need of a passage that may matter for its form alone. Up to `medium`, it keeps all of it.
pub const DOUBTFUL: f32 = 0.22;
/// In bytes. A passage this short that opens with an exception may be about any other.
pub const LONGEST_NOTE: usize = 400;
/// In bytes: the least that a compound has beyond a word of the question, which is longer still.
pub const SHORTEST_PART: usize = 4;
/// How many of the question's words are looked for inside compounds.
pub const MOST_PARTS: usize = 16;
/// The need of the second hit when no passage has any word of the question. Later hits get less.
pub const RUNNER_UP: f32 = 0.3;
/// A passage is a record like the best one if that has this share of its words.
pub const ALIKE: f32 = 0.4;

/// How many passages are followed to those that they name, and what a hop leaves of their need.
pub const HOPS: usize = 6;
pub const PER_HOP: f32 = 0.9;
/// What is left of a link to a passage that adds no word of the question.
pub const BARE_LINK: f32 = 0.85;
/// How much weaker the links are from a passage that has every word of the question.
pub const ANSWERED: f32 = 0.3;
/// A passage that is needed less than this is not followed.
pub const LEAST_FOLLOWED: f32 = 0.15;
/// The strongest link that shared names can make, and their squared rarity at which it is most of
/// that.
pub const SHARED_NAMES: f32 = 0.8;
pub const ENOUGH_RARITY: f32 = 4.0;
/// The link between passages with one title, and the link to a passage that names the title.
pub const SAME_TITLE: f32 = 0.4;
pub const NAMES_TITLE: f32 = 0.4;
/// The link to the passage that best matches the part of the question that another leaves open.
pub const COMPLEMENT: f32 = 0.35;
/// How much a name counts as a link where its sentence has no word of the question.
pub const PASSING_MENTION: f32 = 0.6;

/// The share of its passage's need that a unit has when nothing in it bears on the question.
pub const UNIT_FLOOR: f32 = 0.55;
/// Against the unit that bears most: the opening, which says what the passage is about,
pub const OPENING: f32 = 0.6;
/// the unit after a match, which often holds the answer,
pub const AFTER_MATCH: f32 = 0.4;
/// and what a number adds when the question wants one.
pub const NUMBER: f32 = 0.35;
/// A passage that is needed less than this is no answer, so its exceptions need not stay.
pub const LEAST_ANSWER: f32 = 0.2;
/// How far back a run of sentences that lean on each other is followed.
pub const LONGEST_CHAIN: usize = 32;

/// Under a budget, passages are cut at this aggressiveness before older dialogue goes.
pub const BEFORE_DIALOGUE: f64 = 0.5;
/// How many earlier retrievals a question is held against, if it brings no passages of its own.
pub const REMEMBERED_RETRIEVALS: usize = 8;
/// If it does, earlier text comes back only from this score.
pub const BESIDE_NEW_PASSAGES: f32 = 0.5;
/// After this many questions on the same passages they all come back, which bounds the work.
pub const MOST_FOLLOW_UPS: usize = 32;
