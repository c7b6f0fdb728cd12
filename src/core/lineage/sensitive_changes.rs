//! Marks the additions and removals that concern personal data.

use std::sync::Arc;

use itertools::Itertools;

use super::meaning::TableMeaning;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::base::subject::{Step, Subject};
use crate::core::model::policy::Policy;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::diff::{Change, Difference};
use crate::core::schema::hive::HiveType;
use crate::core::schema::personal_names::why_personal;

/// `meanings` gives what is known of a table before the changes, and after them.
pub fn mark_sensitive<'c>(
    changes: impl IntoIterator<Item = &'c mut Change>,
    mut meanings: impl FnMut(&TableId) -> Result<[Arc<TableMeaning>; 2]>,
) -> Result<()> {
    let by_table = changes
        .into_iter()
        .filter(|change| change.is_addition_or_removal())
        .into_group_map_by(|change| change.subject.table());
    for (id, changes) in by_table {
        let Some(id) = id else { continue };
        let [before, after] = meanings(&id)?;
        for change in changes {
            let side = if matches!(change.what, Difference::Removed { .. }) { &before } else { &after };
            change.sensitivity = side.personal_level_within(&change.subject).cloned().map(Box::new);
        }
    }
    Ok(())
}

/// The fields that look personal by their names and have no label, each with the reason. `hive_type` is that of
/// what lies at the path `start` in `column`.
pub fn unlabelled_personal_fields(
    id: &TableId,
    (column, start): (&Name, &[Step]),
    hive_type: &HiveType,
    meaning: &TableMeaning,
) -> Vec<(Subject, String)> {
    let mut found = Vec::new();
    hive_type.walk_from(&mut start.to_vec(), &mut |path, inner| {
        if path.last().is_some_and(|step| step.name().is_none()) {
            return;
        }
        let Some(why) = why_personal(id.table.as_str(), column.as_str(), path, inner) else { return };
        let subject = Subject::of_field(id, column, path);
        if meaning.may_be_unlabelled_personal(&subject) {
            found.push((subject, why.to_string()));
        }
    });
    found
}

/// Marks an addition with the personal data in it. `dataset` and `meaning` are its table's afterwards.
pub fn mark_addition(change: &mut Change, dataset: &Dataset, meaning: &TableMeaning) {
    let (subject, Difference::Added { hive_type, .. }) = (&change.subject, &change.what) else { return };
    let mut fields = Vec::new();
    let mut search = |start, hive_type: &HiveType| {
        fields.extend(
            unlabelled_personal_fields(&dataset.id, start, hive_type, meaning).into_iter().map(|it| it.0),
        );
    };
    // Only the new part is searched, since a struct may gain thousands of members at once.
    match (dataset.element_at(subject), subject.column()) {
        (Some(column), _) => hive_type.iter().for_each(|it| search((&column.name, subject.inner()), it)),
        (None, Some(_)) => {}
        (None, None) => {
            for column in dataset.elements() {
                column.parsed_type().iter().for_each(|it| search((&column.name, &[]), it));
            }
        }
    }
    change.sensitivity = meaning.personal_level_within(subject).cloned().map(Box::new);
    change.personal_looking = fields.into();
}

/// By what two versions of the table's type say, either of which may be missing.
pub fn written_meanings(
    id: &TableId,
    types: [Option<&Dataset>; 2],
    policy: &Policy,
) -> Result<[Arc<TableMeaning>; 2]> {
    Ok(types.map(|dataset| Arc::new(TableMeaning::written(id, dataset, None, policy))))
}
