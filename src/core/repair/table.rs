//! Finds a table's drift, and hands it to the repair for its kind of table.

use super::comments::{Sides, comment_left, comments_to_write};
use super::options::{Comments, Left, TableRepair};
use super::repairer::Repairer;
use crate::core::audit::inputs::{Inputs, LoadedTable};
use crate::core::audit::policy::apply_waivers;
use crate::core::audit::table::findings_of;
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::schema::diff::Change;
use crate::core::schema::format::TableFormat;

/// The table's selected drift that an audit reports, and that is neither waived nor announced.
pub fn live_drift(inputs: &Inputs<'_>, table: &LoadedTable) -> Vec<Change> {
    let is_reported = |change: &Change| {
        let found =
            findings_of(&table.own, table.view.as_ref(), change, inputs.model.policy(), inputs.today());
        let is_gone = table.own.observed.is_none()
            && table.own.dataset().is_some_and(|it| it.meaning.announcement(inputs.today()).is_none());
        (is_gone && found.is_empty())
            || found.into_iter().flatten().any(|mut finding| {
                apply_waivers(&mut finding, inputs.model.waivers(), inputs.today());
                finding.waived.is_none() && !finding.announced
            })
    };
    table
        .own
        .drift()
        .into_iter()
        .filter(|change| inputs.scope.covers(&change.subject) && is_reported(change))
        .collect()
}

/// `name_in_glue` is what Athena calls the table.
pub fn repair_table(
    inputs: &Inputs<'_>,
    table: &LoadedTable,
    name_in_glue: &TableId,
    comments: Comments,
) -> Result<TableRepair> {
    let (mut repair, drift) =
        (TableRepair { id: table.own.id.clone(), ..TableRepair::default() }, live_drift(inputs, table));
    let (Some(governed), Some(observed)) = (table.own.dataset(), table.own.observed.as_deref()) else {
        return Ok(repair);
    };
    let sides = Sides { governed, observed: &observed.dataset, meaning: &table.meaning };
    let comments = comments_to_write(&sides, inputs.scope, comments, &mut repair.left);
    let mut repairer =
        Repairer { inputs, governed, observed, name_in_glue, all_drift: table.own.drift(), repair };
    if let Some(why) = repairer.why_untouchable() {
        repairer.repair.left.extend(drift.iter().map(|change| Left::of(change, why)));
        repairer.repair.left.extend(
            (!comments.is_empty())
                .then(|| Left { what: "comments".to_owned(), ..comment_left(governed.subject(), why) }),
        );
    } else if let Some(query) = &observed.facts.view {
        repairer.view(query, drift, comments)?;
    } else if observed.dataset.table_format == Some(TableFormat::Iceberg) {
        repairer.iceberg(drift, comments);
    } else {
        repairer.by_update(drift, comments);
    }
    Ok(repairer.repair)
}
