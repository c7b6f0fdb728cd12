//! Finds the personal data that a proposal adds, and whose it is.

use std::collections::{BTreeMap, BTreeSet};

use crate::core::base::error::Result;
use crate::core::base::owner::Owner;
use crate::core::lineage::query_lineage::Derivation;
use crate::core::lineage::sensitive_changes::mark_addition;
use crate::core::lineage::views::Views;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::diff::{Change, Difference};

/// Marks the additions among `changes`. Where a view gives out personal data, the owners of that data join the
/// `approvers`. The two sides are the base's and the proposal's.
pub fn mark_personal_data(
    changes: &mut [Change],
    [base, proposed]: [Views<'_>; 2],
    approvers: &mut BTreeMap<Owner, BTreeSet<String>>,
) -> Result<()> {
    for change in changes {
        let is_added = matches!(change.what, Difference::Added { .. });
        let Some(id) =
            change.subject.table().filter(|_| is_added || change.attribute() == Some(Attribute::ViewSql))
        else {
            continue;
        };
        let Some(governed) = proposed.model.read(&id)? else { continue };
        let meaning = proposed.meaning(&id)?;
        mark_addition(change, &governed.dataset, &meaning);
        let Some(view) = proposed.get(&id)? else { continue };
        let columns = view.lineage.columns.iter();
        for column in columns.filter(|it| change.subject.column().is_none_or(|name| *name == it.name)) {
            // By the base's labels and owners, since the proposal may also change those.
            for (source, _) in column.sources.iter().filter(|(_, how)| *how != Derivation::Count) {
                let Some(table) = source.table() else { continue };
                for (field, level) in base.meaning(&table)?.sensitivities_within(source) {
                    let origin = level
                        .from
                        .as_ref()
                        .filter(|it| it.table().as_ref() != Some(&table))
                        .unwrap_or(&field);
                    if let Some(owner) = base.owner_of(origin)?
                        && base.model.policy().is_personal(&level.value)
                    {
                        let own = view.column_subject(&column.name);
                        approvers
                            .entry(owner)
                            .or_default()
                            .insert(format!("{origin} ({} data, given out as {own})", level.value));
                    }
                }
            }
        }
    }
    Ok(())
}
