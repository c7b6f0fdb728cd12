//! What can be found of one table or field, and how well that matches.

use itertools::Itertools;

use super::words::{Likeness, MOST_TERMS, Matcher, TextMatch};
use crate::core::base::name::{Name, Text};
use crate::core::base::subject::{Step, Subject};
use crate::core::schema::dataset::Claims;

/// Where a word was found. The values are weights.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Place {
    #[default]
    Nowhere = 0,
    Database = 20,
    Comment = 35,
    /// The name of a field's table, or of a struct around it.
    Within = 45,
    Definition = 50,
    AllowedValue = 55,
    Tag = 60,
    Name = 100,
}

/// For a name that has no other words than those asked for.
const WHOLE_NAME: u32 = 5_000;

#[derive(Clone, Copy, Default)]
pub struct Score {
    /// The best place of each word that was asked for.
    best: [(Place, Likeness); MOST_TERMS],
    /// In its name. Of two that match alike, the one with fewer comes first.
    other_words: u32,
}

impl Score {
    pub fn add(&mut self, place: Place, found: TextMatch) {
        for (best, likeness) in
            self.best.iter_mut().zip(found.best).filter(|(_, likeness)| *likeness != Likeness::None)
        {
            if points((place, likeness)) > points(*best) {
                *best = (place, likeness);
            }
        }
    }

    /// How many of the words were found.
    pub fn words(&self) -> usize {
        self.best.iter().filter(|(place, _)| *place != Place::Nowhere).count()
    }

    pub fn points(&self) -> u32 {
        let of_name = self
            .best
            .iter()
            .filter(|(place, _)| *place == Place::Name)
            .map(|(_, likeness)| *likeness as u32)
            .min();
        let whole =
            of_name.filter(|_| self.other_words == 0).map_or(0, |likeness| WHOLE_NAME * likeness / 100);
        (whole + self.best.into_iter().map(points).sum::<u32>()).saturating_sub(self.other_words)
    }
}

fn points((place, likeness): (Place, Likeness)) -> u32 {
    place as u32 * likeness as u32
}

pub struct Entry<'a> {
    pub claims: &'a Claims,
    pub comment: Option<&'a str>,
    pub inherited_definition: Option<&'a str>,
    pub default_tags: Vec<&'a Text>,
}

impl<'a> Entry<'a> {
    pub fn definition(&self) -> Option<&'a str> {
        self.claims.definition.as_deref().or(self.inherited_definition)
    }

    fn texts(&self) -> impl Iterator<Item = (Place, &'a str)> {
        let tags = self
            .claims
            .tags
            .iter()
            .chain(self.default_tags.iter().copied())
            .map(|tag| (Place::Tag, tag.as_str()));
        let values =
            self.claims.allowed_values.iter().flatten().map(|value| (Place::AllowedValue, value.as_str()));
        let prose = [(Place::Definition, self.definition()), (Place::Comment, self.comment)];
        tags.chain(values).chain(prose.into_iter().filter_map(|(place, text)| Some((place, text?))))
    }

    /// Returns `None` unless its own name or texts have one of the words. `around` is what the names around it have.
    pub fn score(&self, name: &Name, around: &Score, matcher: &mut Matcher<'_>) -> Option<Score> {
        let of_name = matcher.text(name.as_str());
        let mut score = Score { other_words: of_name.other_words, ..Score::default() };
        score.add(Place::Name, of_name);
        for (place, text) in self.texts() {
            score.add(place, matcher.text(text));
        }
        if score.words() == 0 {
            return None;
        }
        for (own, other) in
            score.best.iter_mut().zip(around.best).filter(|(own, other)| points(*other) > points(**own))
        {
            *own = other;
        }
        Some(score)
    }

    /// Such as `name: customer, email` and `tag: gdpr`.
    pub fn reasons(&self, subject: &Subject, score: &Score, matcher: &mut Matcher<'_>) -> Vec<String> {
        let names = Vec::from_iter(subject.steps().iter().filter_map(Step::name).map(Name::as_str));
        let place_of = |at: usize| match at {
            0 => Place::Database,
            _ if at + 1 == names.len() => Place::Name,
            _ => Place::Within,
        };
        let mut by_place = indexmap::IndexMap::<_, Vec<_>>::new();
        for (term, (place, _)) in
            score.best.iter().enumerate().filter(|(_, (place, _))| *place != Place::Nowhere)
        {
            let all = names.iter().enumerate().map(|(at, name)| (place_of(at), *name)).chain(self.texts());
            let text = all
                .filter(|(own, _)| own == place)
                .map(|(_, text)| text)
                .min_by_key(|text| std::cmp::Reverse(matcher.text(text).best[term]));
            let is_prose = matches!(place, Place::Definition | Place::Comment | Place::Name);
            by_place.entry(*place).or_default().extend(
                text.and_then(|text| if is_prose { matcher.matching_word(text, term) } else { Some(text) }),
            );
        }
        let label = |place| match place {
            Place::Database => "database",
            Place::Comment => "comment",
            Place::Within => "within",
            Place::Definition => "definition",
            Place::AllowedValue => "allowed value",
            Place::Tag => "tag",
            Place::Name | Place::Nowhere => "name",
        };
        by_place
            .into_iter()
            .map(|(place, words)| format!("{}: {}", label(place), words.iter().unique().join(", ")))
            .collect()
    }
}
