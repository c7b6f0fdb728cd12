//! The comments and descriptions that the model's definitions give.

use super::options::{Comments, Left};
use crate::core::base::name::Name;
use crate::core::base::scope::Scope;
use crate::core::base::secrets::{MASK, mask_text};
use crate::core::base::subject::Subject;
use crate::core::lineage::meaning::TableMeaning;
use crate::core::schema::comment::as_comment;
use crate::core::schema::dataset::Dataset;

pub struct Sides<'a> {
    pub governed: &'a Dataset,
    pub observed: &'a Dataset,
    pub meaning: &'a TableMeaning,
}

/// The text for each column that is to get one, and under `None` for the table. The others are added to `left`.
pub fn comments_to_write(
    sides: &Sides<'_>,
    scope: &Scope,
    which: Comments,
    left: &mut Vec<Left>,
) -> Vec<(Option<Name>, String)> {
    let Sides { governed, observed, meaning } = sides;
    let columns = observed.elements().iter().map(|column| {
        let recorded = governed.element(&column.name).and_then(|it| it.description.as_deref());
        (governed.field_subject(&column.name, &[]), column.description.as_deref(), recorded)
    });
    let table = (governed.subject(), observed.description.as_deref(), governed.description.as_deref());
    let mut texts = Vec::new();
    for (subject, present, recorded) in [table].into_iter().chain(columns).filter(|_| which != Comments::None)
    {
        let own = governed.meaning_at(&subject).and_then(|it| it.definition.as_deref());
        // An inherited definition would differ from a `description` in the type, and so come back as drift.
        let definition =
            own.or_else(|| Some(meaning.definition(&subject).filter(|_| recorded.is_none())?.value.as_str()));
        let wiped = recorded.filter(|text| present.is_none() && !text.contains(MASK));
        let Some(text) = definition.or(wiped).filter(|_| scope.covers(&subject)) else { continue };
        let text = as_comment(text, subject.column().is_some());
        match present {
            _ if text.is_empty() || present == Some(&mask_text(&text)) => {}
            Some(_) if which != Comments::All => {
                left.push(comment_left(subject, "Glue's says something else; --replace-comments replaces it"))
            }
            _ => texts.push((subject.column().cloned(), text)),
        }
    }
    texts
}

pub fn comment_left(subject: Subject, why: &str) -> Left {
    let what = if subject.column().is_some() { "comment" } else { "description" };
    Left { subject, what: what.to_owned(), why: why.to_owned() }
}
