//! Finds tables and fields by their names and their meaning, the best first.

mod entry;
mod words;

use std::cmp::Reverse;

use rayon::prelude::*;

use self::entry::{Entry, Place, Score};
use self::words::{MOST_TERMS, Matcher, terms_of};
use crate::core::audit::inputs::Inputs;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{TableId, Text};
use crate::core::base::owner::Owner;
use crate::core::base::subject::{Step, Subject};
use crate::core::catalog::Presence;
use crate::core::lineage::usage::UsageLog;
use crate::core::schema::dataset::{Claims, Element, Kind};

/// What is added to the points for matching. Together they outweigh a better place of the match, and not an exact name.
const GOVERNED: u32 = 1_200;
const DEFINED: u32 = 400;
const PER_DOUBLING_OF_READS: u32 = 300;
const MOST_FOR_READS: u32 = 2_400;
const TABLE: u32 = 500;

pub struct Hit {
    pub subject: Subject,
    /// `None` for a field.
    pub kind: Option<Kind>,
    pub hive_type: Option<String>,
    /// The model's definition, or else the catalog's comment.
    pub definition: Option<Text>,
    pub owner: Option<Owner>,
    /// Where each word was found, and why it comes last, if it does.
    pub matched: Vec<String>,
    rank: Rank,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_in_use: bool,
    is_exact_subject: bool,
    points: u32,
}

#[derive(Default)]
pub struct Found {
    pub hits: Vec<Hit>,
    pub more: usize,
    /// No hit has all of the words.
    pub is_partial: bool,
}

/// Only what matches as many of the words as anything does is a hit.
#[derive(Default)]
struct Best {
    words: usize,
    count: usize,
    hits: Vec<Hit>,
}

impl Best {
    fn with(mut self, other: Self, limit: usize) -> Self {
        if other.words != self.words {
            return if other.words > self.words { other } else { self };
        }
        self.count += other.count;
        self.hits.extend(other.hits);
        if self.hits.len() > limit.saturating_mul(2) {
            self.cut(limit);
        }
        self
    }

    fn cut(&mut self, limit: usize) {
        self.hits.sort_by(|a, b| b.rank.cmp(&a.rank).then_with(|| a.subject.cmp(&b.subject)));
        self.hits.truncate(limit);
    }
}

struct Search<'a> {
    inputs: &'a Inputs<'a>,
    exact: Option<Subject>,
    usage: Option<&'a UsageLog>,
    limit: usize,
}

pub fn search(inputs: &Inputs<'_>, query: &str, limit: usize) -> Result<Found> {
    let terms = terms_of(query);
    if terms.is_empty() {
        return Err(Error::new("there is no word to search for")
            .next(format!("give up to {MOST_TERMS} words of a name or a definition")));
    }
    let usage = inputs.tables.usage(inputs.now, inputs.model.policy().max_lineage_age)?;
    let search = Search { inputs, exact: query.trim().parse().ok(), usage: usage.as_deref(), limit };
    let ids = inputs.table_ids();
    let of_tables = ids
        .par_iter()
        .with_min_len(128)
        .map_init(|| Matcher::new(&terms), |matcher, id| search.in_table(id, matcher));
    let mut best = of_tables.try_reduce(Best::default, |best, other| Ok(best.with(other, limit)))?;
    best.cut(limit);
    Ok(Found {
        more: best.count - best.hits.len(),
        is_partial: best.count > 0 && best.words < terms.len(),
        hits: best.hits,
    })
}

impl Search<'_> {
    fn in_table(&self, id: &TableId, matcher: &mut Matcher<'_>) -> Result<Best> {
        let (inputs, policy) = (self.inputs, self.inputs.model.policy());
        let (governed, presence) = (inputs.model.read(id)?, inputs.catalog.presence(id));
        let table = presence.read(id, inputs.tables, &policy.parameters)?;
        let (governed, observed) =
            (governed.as_ref().map(|it| &it.dataset), table.as_ref().map(|it| &it.dataset));
        let inherits = table.as_ref().is_some_and(|it| it.is_view_or_link())
            || inputs.views().may_be_built(id)?
            || policy.defaults.may_select_fields_of(id);
        let meaning = inherits.then(|| inputs.views().meaning(id)).transpose()?;
        let (own, of_table) = (Subject::of_table(id), governed.map_or(Claims::none(), |it| &it.meaning));
        let (mut matches, mut around) = (Vec::new(), Score::default());
        around.add(Place::Database, matcher.text(id.database.as_str()));
        let entry = Entry {
            claims: of_table,
            comment: observed.or(governed).and_then(|it| it.description.as_deref()),
            inherited_definition: policy.defaults.definition(&own).map(|it| it.text.as_str()),
            default_tags: policy.defaults.tags(&own, &of_table.tags),
        };
        matches.extend(entry.score(&id.table, &around, matcher).map(|score| (own, entry, score)));
        around.add(Place::Within, matcher.text(id.table.as_str()));
        let only_governed = governed
            .into_iter()
            .flat_map(|it| it.elements())
            .filter(|it| observed.is_none_or(|seen| seen.element(&it.name).is_none()));
        for column in observed.into_iter().flat_map(|it| it.elements()).chain(only_governed) {
            let (typed, nested) = (governed.and_then(|it| it.element(&column.name)), column.nested_type());
            let inner = nested.iter().flat_map(|it| it.inner_fields()).map(|(path, _)| path);
            for path in [Vec::new()].into_iter().chain(inner) {
                let subject = || Subject::of_field(id, &column.name, &path);
                let (mut name, mut around) = (&column.name, around);
                for member in path.iter().filter_map(Step::name) {
                    around.add(Place::Within, matcher.text(name.as_str()));
                    name = member;
                }
                let claims = typed.and_then(|it| it.meaning_at(&path)).map_or(Claims::none(), |it| it);
                let comment = column.description.as_deref().filter(|_| path.is_empty());
                let mut entry =
                    Entry { claims, comment, inherited_definition: None, default_tags: Vec::new() };
                if let Some(meaning) = &meaning {
                    entry.inherited_definition = meaning.definition(&subject()).map(|it| it.value.as_str());
                    entry.default_tags = policy.defaults.tags(&subject(), &claims.tags);
                }
                let score = entry.score(name, &around, matcher);
                matches.extend(score.map(|score| (subject(), entry, score)));
            }
        }
        let words = matches.iter().map(|(.., score)| score.words()).max().unwrap_or(0);
        matches.retain(|(.., score)| score.words() == words);
        let why_last = |subject: &Subject| match subject {
            _ if inputs.model.excludes(id) => Some("excluded"),
            _ if of_table.deprecated.is_some()
                || governed
                    .is_some_and(|it| it.enclosing_fields(subject).any(|it| it.deprecated.is_some())) =>
            {
                Some("deprecated")
            }
            _ if presence == Presence::Absent
                || observed.is_some_and(|it| it.elements.is_some() && !it.has(subject)) =>
            {
                Some("not in the catalog")
            }
            _ => None,
        };
        let rank = |(subject, entry, score): &(Subject, Entry<'_>, Score)| {
            let reads = self.usage.map_or(0, |log| log.queries(subject));
            let bonuses = [
                (governed.is_some_and(|it| it.has(subject)), GOVERNED),
                (entry.definition().is_some(), DEFINED),
                (subject.column().is_none(), TABLE),
                (reads > 0, MOST_FOR_READS.min(PER_DOUBLING_OF_READS * (reads + 1).ilog2())),
            ];
            let points = score.points()
                + bonuses.iter().filter(|(applies, _)| *applies).map(|(_, bonus)| bonus).sum::<u32>();
            Rank {
                is_in_use: why_last(subject).is_none(),
                is_exact_subject: self.exact.as_ref() == Some(subject),
                points,
            }
        };
        let mut ranked = Vec::from_iter(matches.into_iter().map(|it| (rank(&it), it)));
        ranked.sort_by(|a, b| (Reverse(a.0), &a.1.0).cmp(&(Reverse(b.0), &b.1.0)));
        let count = ranked.len();
        let hits = ranked.into_iter().take(self.limit).map(|(rank, (subject, entry, score))| {
            let sides = || observed.into_iter().chain(governed);
            let spelled = |it: &Element| {
                it.hive_type.as_deref().filter(|_| subject.inner().is_empty()).map(str::to_owned)
            };
            Hit {
                kind: subject
                    .column()
                    .is_none()
                    .then(|| sides().find_map(|it| it.kind).unwrap_or(Kind::Table)),
                hive_type: sides().find_map(|it| {
                    spelled(it.element_at(&subject)?).or_else(|| Some(it.type_at(&subject)?.to_string()))
                }),
                definition: entry.definition().or(entry.comment).map(Text::from),
                owner: policy.owner_of(governed, &subject).cloned(),
                matched: entry
                    .reasons(&subject, &score, matcher)
                    .into_iter()
                    .chain(why_last(&subject).map(str::to_owned))
                    .collect(),
                subject,
                rank,
            }
        });
        Ok(Best { words, count, hits: hits.collect() })
    }
}
