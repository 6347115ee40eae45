//! Every weight in the ranking. `tests/quality/mrr.py` measures a change to one.

/// BM25: how soon further mentions stop adding.
pub const K1: f32 = 0.9;
/// BM25: how much a long document's counts are discounted.
pub const B: f32 = 0.6;

/// What a term in a heading or a tag adds to its frequency, and to its score.
pub const IN_HEADING: (f32, f32) = (1.0, 0.3);
/// The same for a name, which beats any number of mentions.
pub const IN_NAME: (f32, f32) = (2.0, 0.8);
/// The frequency of a term that occurs only across a space, or inside a word.
pub const ACROSS_A_SPACE: f32 = 0.6;

/// These multiply the weight of the whole query, for a document that it names exactly.
pub const EXACT_NAME: f32 = 1.0;
pub const EXACT_FILE_NAME: f32 = 1.0;
/// With the extension or the folder, whose words the file need not have.
pub const EXACT_PATH: f32 = 5.0;

/// Multiplies the score of a document whose whole name is among the query's words.
pub const NAME_IN_QUERY: f32 = 1.25;
/// Multiplies the weight that the words of such a name gain for being in few documents.
pub const NAME_LIFT: f32 = 5.0;
/// That is judged as if there were this many more documents, since in a small vault no word is rare.
pub const PRIOR_DOCUMENTS: f32 = 100.0;

/// Multiplies the weight of the terms in a passage's best sentence.
pub const IN_SENTENCE: f32 = 1.3;
/// What two words of a sentence gain by following each other as they do in the query.
pub const IN_ORDER: f32 = 0.3;
/// Between sentences that score alike through a name, this prefers one with the words themselves.
pub const OWN_WORDS: f32 = 0.1;

/// The share of the best score that a hit needs to be among those that are sorted by date.
pub const LEAST_SORTED: f32 = 0.6;
/// The share of the best score that a note needs to be like another by its words.
pub const LEAST_LIKENESS: f32 = 0.25;

pub mod passage {
    /// BM25: how much a long passage's counts are discounted.
    pub const B: f32 = 0.75;
    /// The share of a passage's BM25 score that is its whole document's.
    pub const OF_DOCUMENT: f32 = 0.3;
    /// The weight of words that a reply only quotes.
    pub const QUOTED: f32 = 0.6;
    /// Multiplies the weight of the terms that it has.
    pub const COVERED: f32 = 0.35;
    /// Of the share of the query that it counts as having, this much is its whole document's.
    pub const COVERED_BY_DOCUMENT: f32 = 0.25;
    /// What a term in the text around a passage adds to its frequency there.
    pub const CONTEXT: f32 = 1.0;
    /// In bytes: that falls to a third over this distance.
    pub const REACH: f32 = 2500.0;
    /// The share of it that reaches into another section.
    pub const ACROSS_A_HEADING: f32 = 0.3;
    /// The share of its score that a passage loses for touching a better one.
    pub const BESIDE_A_BETTER: f32 = 0.03;

    /// The share of a passage's nearness in meaning that is its whole document's.
    pub const MEANING_OF_DOCUMENT: f32 = 0.2;
    /// What the nearness of a neighbour counts for, beside the passage's own.
    pub const MEANING_AROUND: f32 = 0.5;
    pub const MOST_AROUND: usize = 8;
    /// In standard deviations: what a passage loses for lacking the words that another in its document has.
    pub const FEW_WORDS: f32 = 1.0;

    /// A passage matches a question with this share of what the document's best passage has of it,
    pub const LEAST_MATCH: f32 = 0.5;
    /// or by being at most this many standard deviations less near than the nearest.
    pub const MOST_BEHIND: f32 = 0.75;

    pub const MOST_SHOWN: usize = 5;
    /// As shares of the best score. A further passage needs the first of these to be shown. In a hit that has
    /// the second, it is always shown if it has the third.
    pub const LEAST_SHOWN: f32 = 0.5;
    pub const LEADER: f32 = 0.95;
    pub const NEARLY_BEST: f32 = 0.7;
}

/// A document's *closeness* to a date in the query goes from 0 to 1.
pub mod date {
    pub const BY_DAYS_AWAY: [f32; 4] = [1.0, 0.5, 0.35, 0.2];
    /// For a date that names no year, in another year than the latest.
    pub const IN_ANOTHER_YEAR: f32 = 0.85;
    pub const BY_MODIFICATION: f32 = 0.5;
    /// What a score gains, as a share of itself.
    pub const FOR_A_DAY: f32 = 1.0;
    pub const FOR_MORE_DAYS: f32 = 0.6;
    /// Being of the date is worth the weight of the date's own words times the first, and that of the other
    /// words times the second.
    pub const WORTH: (f32, f32) = (3.0, 0.5);
    /// In standard deviations of nearness in meaning.
    pub const IN_MEANING: f32 = 2.0;
}

/// The weight of a query's term, before its idf. An ordinary word has 1.
pub mod weight {
    pub const STOP_WORD: f32 = 0.2;
    pub const QUESTION_WORD: f32 = 0.1;
    /// `OPS-0042`, `C++`, `.NET`
    pub const IDENTIFIER: f32 = 1.5;
    /// `e-mail`
    pub const COMPOUND: f32 = 0.5;
    /// `Widget` in `refreshWidgetCache`
    pub const HUMP: f32 = 0.3;
    /// `250` in `1,250,000`
    pub const DIGIT_GROUP: f32 = 0.2;
    /// `Ann's`
    pub const POSSESSIVE: f32 = 0.1;
    /// `3개`
    pub const COUNTER: f32 = 0.7;
    /// Two characters with a space between them.
    pub const BRIDGE: f32 = 0.4;
    /// A term that a phrase does not require.
    pub const PHRASE_HINT: f32 = 0.5;
    /// Letters in a row in Thai and the like, of which a word has many.
    pub const UNSPACED_GRAM: f32 = 0.5;

    /// A question word, or a particle after a word in another script.
    pub const KOREAN_QUESTION: f32 = 0.02;
    pub const KOREAN_SHORT_WORD: f32 = 0.7;
    pub const KOREAN_FIRST_SYLLABLE: f32 = 0.4;
    /// The last syllable of a stem with the first of its ending.
    pub const KOREAN_STEM_END: f32 = 0.4;
    pub const KOREAN_ENDING: f32 = 0.2;

    pub const CHINESE_QUESTION: f32 = 0.05;
    pub const HAN_CHARACTER: f32 = 0.7;
    pub const KANA: f32 = 0.7;
    pub const JAPANESE_STEM_END: f32 = 0.5;
    pub const JAPANESE_ENDING: f32 = 0.3;
}

/// The share of a term's weight that another spelling gets.
pub mod share {
    /// From here up a spelling is the term itself. Below, it only resembles it.
    pub const STRONG: f32 = 0.8;
    pub const ENGLISH_FORM: f32 = 0.9;
    pub const FOREIGN_FORM: f32 = STRONG;
    pub const LONGER_WORD: f32 = 0.3;
    /// `bug0107` for `BUG-0107`, and the reverse.
    pub const OTHER_JOINT: f32 = 0.5;
    /// A Korean word of one syllable, written onto its neighbour.
    pub const JOINED_SYLLABLE: f32 = 0.9;
    pub const CONJUGATED: f32 = STRONG;
    pub const OTHER_KANA: f32 = STRONG;
    pub const WITHOUT_PARTICLE: f32 = 0.4;
    pub const FIRST_SYLLABLE: f32 = 0.3;
}

/// A chunk's *similarity* is how much nearer it is to the query than to the model's generic one. Its
/// unit is how far apart the model puts unrelated texts, so that one setting serves every model.
pub mod fusion {
    /// What the score of words counts for, against standard deviations of nearness.
    pub const WORDS: f32 = 1.1;
    /// That is multiplied by the share of the query that was found, to this power.
    pub const SHARE_POWER: f32 = 1.25;
    /// Puts an exact file name or identifier above whatever is only near.
    pub const EXACT: f32 = 100.0;
    /// A chunk is more generic than usual from this many standard deviations above the mean.
    pub const USUAL_GENERIC: f32 = 0.3;
    /// Of many chunks one is near by chance, so nearness loses this times the logarithm of their number.
    pub const PER_CHUNKS: f32 = 0.004;
    /// With none this similar, the hits by meaning are weak.
    pub const LEAST_SIMILARITY: f32 = 0.38;
    /// A hit by words with this share of the query is no weak one.
    pub const LEAST_COVERAGE: f32 = 0.5;
    pub const LEAST_HIT_SIMILARITY: f32 = 0.3;
    /// How much less near than the nearest a hit by meaning may be.
    pub const MOST_BEHIND: f32 = 0.25;
    pub const MOST_HITS: usize = 30;
    pub const MOST_WEAK_HITS: usize = 3;
    pub const PRIOR_DOCUMENTS: f64 = 8.0;
    pub const PRIOR_DEVIATION: f32 = 0.13;
    /// For a model that takes all the generic queries for the same.
    pub const LEAST_UNIT: f32 = 0.1;
}
