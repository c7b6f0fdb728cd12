//! Why a query is certain to fail, and what was probably meant.

use std::collections::BTreeSet;

use super::problem::{Problem, ProblemKind};
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::base::subject::Subject;
use crate::core::base::words::{closest, count, did_you_mean};
use crate::core::lineage::query_lineage::{Fault, QueryLineage, Relation};
use crate::core::lineage::query_notes::QueryNotes;
use crate::core::lineage::views::Views;
use crate::core::sql::Position;

pub fn failures(
    views: Views<'_>,
    sql: &str,
    lineage: &QueryLineage,
    notes: &QueryNotes,
) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for (fault, place) in lineage.faults.iter().zip(&notes.fault_places) {
        let subjects = fault.subjects(lineage);
        let tables = BTreeSet::from_iter(subjects.iter().filter_map(Subject::table));
        let hint = match fault {
            Fault::MissingTable(id) => similar_table(views, id),
            Fault::MissingField { name, candidates } => {
                let is_quoted =
                    sql.lines().nth(place.line - 1).and_then(|line| line.chars().nth(place.column - 1))
                        == Some('"');
                let for_text =
                    || (is_quoted && !name.contains('.')).then(|| "text goes in single quotes".to_owned());
                similar_field(views, candidates)?.or_else(for_text)
            }
            _ => None,
        };
        // Unlike a view, a new query that names a missing table has never worked, so nothing speaks for it.
        let doubt = if matches!(fault, Fault::MissingTable(_)) {
            None
        } else {
            views.lasting_doubt(fault, lineage, &tables)?
        };
        let kind = if doubt.is_some() { ProblemKind::Unknown } else { ProblemKind::Fails };
        let message = [doubt.unwrap_or_else(|| fault.to_string())].into_iter().chain(hint);
        problems.push(kind.at(*place, subjects.first(), itertools::join(message, "; ")));
    }
    for reason in &lineage.unknown {
        let named = notes.tables.iter().find(|(id, _)| reason.contains(&format!("{id},")));
        let hint = match named {
            Some((id, _)) if views.catalog.content(id).is_none() => similar_table(views, id),
            _ => reason
                .ends_with("default database is unknown")
                .then(|| "name its database, or give one as the default".to_owned()),
        };
        let (subject, place) = named.map(|(id, place)| (Subject::of_table(id), *place)).unzip();
        let (reason, of_parser) =
            without_position(reason).unwrap_or_else(|| (reason.clone(), Position::default()));
        let message = itertools::join([reason].into_iter().chain(hint), "; ");
        problems.push(ProblemKind::Unknown.at(place.unwrap_or(of_parser), subject.as_ref(), message));
    }
    Ok(problems)
}

/// The parser gives its place only in its message, and counts from the start of the query and not of the file.
fn without_position(reason: &str) -> Option<(String, Position)> {
    let (before, rest) = reason.rsplit_once(" at Line: ")?;
    let (line, rest) = rest.split_once(", Column: ")?;
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let place = Position { line: line.parse().ok()?, column: rest.strip_suffix(after)?.parse().ok()? };
    Some((format!("{before}{after}"), place))
}

/// Why the rows of `query` do not fit the columns that `target` selects.
pub fn uneven_insert(query: &QueryLineage, target: &QueryLineage) -> Option<String> {
    let is_known =
        |it: &QueryLineage| it.unknown.is_empty() && it.faults.is_empty() && !it.columns.is_empty();
    let [given, wanted] = [query, target].map(|it| it.columns.len());
    (is_known(query) && is_known(target) && given != wanted)
        .then(|| format!("it inserts {} into {}", count(given, "value"), count(wanted, "column")))
}

fn similar_table(views: Views<'_>, id: &TableId) -> Option<String> {
    let name = |id: &TableId| {
        TableId::new(&views.catalog.databases[&id.database].name_in_glue(&id.database), &id.table)
    };
    let in_database = views.catalog.databases.get(&id.database).into_iter().flat_map(|it| it.tables.keys());
    let near = closest(id.table.as_str(), in_database.map(|it| it.as_str()))
        .map(|it| TableId::new(&id.database, &Name::new(it)));
    let elsewhere = || {
        views
            .catalog
            .databases
            .iter()
            .find(|(_, it)| it.tables.contains_key(&id.table))
            .map(|(it, _)| TableId::new(it, &id.table))
    };
    near.or_else(elsewhere).map(|found| format!("did you mean `{}`?", name(&found)))
}

/// `candidates` are what the missing field would be if it existed.
fn similar_field(views: Views<'_>, candidates: &[Subject]) -> Result<Option<String>> {
    let (mut siblings, Some(wanted)) = (Vec::new(), candidates.first().and_then(Subject::last_name)) else {
        return Ok(None);
    };
    for candidate in candidates {
        let Some(id) = candidate.table() else { continue };
        let Relation::Present(table) = views.relation(&id)? else { continue };
        let renamed = views
            .model
            .read(&id)?
            .and_then(|it| it.dataset.former_subjects().into_iter().find(|(old, _)| old == candidate));
        if let Some(name) =
            renamed.filter(|(_, new)| table.dataset.has(new)).and_then(|(_, new)| new.last_name().cloned())
        {
            return Ok(Some(format!("it was renamed to `{name}`")));
        }
        let others = table
            .dataset
            .subjects()
            .into_iter()
            .filter(|it| it.column().is_some() && it.parent() == candidate.parent());
        siblings.extend(others.filter_map(|it| Some(it.last_name()?.as_str().to_owned())));
    }
    Ok(did_you_mean(wanted.as_str(), siblings))
}
