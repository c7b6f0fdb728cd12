//! Where a query that may run goes against what the model says.

use std::collections::{BTreeMap, BTreeSet};

use super::problem::{Problem, ProblemKind};
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::base::subject::Subject;
use crate::core::base::words::{closest, joined, shortened, some_of};
use crate::core::lineage::query_lineage::{Derivation, QueryLineage, Relation};
use crate::core::lineage::query_notes::QueryNotes;
use crate::core::lineage::views::Views;
use crate::core::sql::Position;

/// Views stand on each other no higher than this, unless they read each other in a cycle.
const MOST_VIEWS: usize = 32;

/// The field that a view's column copies, or else `None`.
fn copied_field(views: Views<'_>, field: &Subject) -> Result<Option<Subject>> {
    let Some(view) = field.table().map(|id| views.get(&id)).transpose()?.flatten() else { return Ok(None) };
    let column = view.lineage.columns.iter().find(|it| Some(&it.name) == field.column() && it.is_complete);
    Ok(match column.map(|it| it.sources.as_slice()) {
        Some([(source, Derivation::Copy)]) => Some(source.descendant(field.inner())),
        _ => None,
    })
}

/// The field, and each that it is a copy of.
fn with_origins(views: Views<'_>, field: &Subject) -> Result<Vec<Subject>> {
    let mut chain = vec![field.clone()];
    while chain.len() < MOST_VIEWS
        && let Some(source) = copied_field(views, &chain[chain.len() - 1])?
    {
        chain.push(source);
    }
    Ok(chain)
}

pub fn wrong_values(views: Views<'_>, notes: &QueryNotes) -> Result<Vec<Problem>> {
    let mut by_field = BTreeMap::<_, Vec<_>>::new();
    notes
        .literals
        .iter()
        .for_each(|(field, text, place)| by_field.entry(field).or_default().push((text, place)));
    let mut problems = Vec::new();
    for (field, literals) in by_field {
        for origin in with_origins(views, field)? {
            let Some(governed) = origin.table().map(|id| views.model.read(&id)).transpose()?.flatten() else {
                continue;
            };
            let Some(allowed) =
                governed.dataset.meaning_at(&origin).and_then(|it| it.allowed_values.as_ref())
            else {
                continue;
            };
            let primitive = governed.dataset.type_at(&origin).and_then(|it| it.primitive());
            let normal =
                |text: &str| primitive.and_then(|it| it.normalise(text)).unwrap_or_else(|| text.to_owned());
            let known = BTreeSet::from_iter(allowed.iter().map(|value| normal(value)));
            for (text, place) in literals.iter().filter(|(text, _)| !known.contains(&normal(text))) {
                let hint = closest(text, allowed).map_or_else(
                    || format!("they are {}", some_of(allowed, 10)),
                    |near| format!("did you mean '{near}'?"),
                );
                let message =
                    format!("'{}' is none of the allowed values of {origin}; {hint}", shortened(text, 60));
                problems.push(ProblemKind::Value.at(**place, Some(field), message));
            }
            break;
        }
    }
    Ok(problems)
}

pub fn wrong_joins(views: Views<'_>, notes: &QueryNotes) -> Result<Vec<Problem>> {
    let ordered =
        |a: &Subject, b: &Subject| if a <= b { (a.clone(), b.clone()) } else { (b.clone(), a.clone()) };
    let (mut equal, mut joins) = (BTreeSet::new(), BTreeMap::new());
    for equation in &notes.equations {
        for (left, right) in itertools::iproduct!(&equation.sides[0], &equation.sides[1]) {
            let pair = ordered(left, right);
            if let Some(tables) =
                pair.0.table().zip(pair.1.table()).filter(|(a, b)| equation.is_plain && a != b)
            {
                joins.entry(tables).or_insert((pair.clone(), equation.place));
            }
            equal.insert(pair);
        }
    }
    let mut problems = Vec::new();
    for ((one, other), ((left, right), place)) in joins {
        let between = |from: &TableId, to: &TableId| {
            let into = views.model.index().references_into(&Subject::of_table(to));
            Vec::from_iter(into.into_iter().filter(|it| it.from.subject.table().as_ref() == Some(from)))
        };
        let references = [between(&one, &other), between(&other, &one)].concat();
        let target = |field: &Subject| -> Result<_> {
            let governed = field.table().map(|id| views.model.read(&id)).transpose()?.flatten();
            Ok(governed.and_then(|it| it.dataset.meaning_at(field)?.references.clone()))
        };
        // Two fields that refer to the same third one join rightly too.
        let share_a_target = target(&left)?.is_some() && target(&left)? == target(&right)?;
        if !references.is_empty()
            && !share_a_target
            && !references.iter().any(|it| equal.contains(&ordered(&it.from.subject, &it.target)))
        {
            let meant = itertools::join(
                references.iter().map(|it| format!("{} = {}", it.from.subject, it.target)),
                " or ",
            );
            problems.push(ProblemKind::Join.at(
                place,
                Some(&left),
                format!("it joins {left} to {right}, and the model joins these tables on {meant}"),
            ));
        }
    }
    Ok(problems)
}

pub fn full_scans(views: Views<'_>, notes: &QueryNotes) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for (id, place) in &notes.tables {
        let Relation::Present(table) = views.relation(id)? else { continue };
        let keys = table.dataset.partition_keys.as_deref().unwrap_or_default();
        if !keys.is_empty()
            && !keys.iter().any(|key| notes.filtered.contains(&Subject::of_field(id, key, &[])))
        {
            let message = format!("it scans every partition of {id}; filter on {}", joined(keys));
            problems.push(ProblemKind::Partition.at(*place, Some(&Subject::of_table(id)), message));
        }
    }
    Ok(problems)
}

/// Where the query names the field, or else its table.
pub fn place_of(notes: &QueryNotes, subject: &Subject) -> Option<Position> {
    notes.fields.get(subject).or_else(|| notes.tables.get(&subject.table()?)).copied()
}

pub fn personal_data(views: Views<'_>, lineage: &QueryLineage, notes: &QueryNotes) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for column in &lineage.columns {
        for (source, _) in column.sources.iter().filter(|(_, how)| *how >= Derivation::Transform) {
            let Some(meaning) = source.table().map(|id| views.meaning(&id)).transpose()? else { continue };
            if let Some(level) = meaning.personal_level_within(source) {
                let message = format!(
                    "the result's column {} gives out {source}, which holds {level} data",
                    column.name
                );
                problems.push(ProblemKind::Personal.at(
                    place_of(notes, source).unwrap_or_default(),
                    Some(source),
                    message,
                ));
            }
        }
    }
    Ok(problems)
}
