//! Why a query of a claim would fail, and so is not written.

use super::common::{NOT_COMPARABLE, TARGET_IN_OTHER_SOURCE, TARGET_MAY_BE_ABSENT, untestable};
use crate::core::audit::inputs::TablePair;
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::catalog::Presence;
use crate::core::proof::condition::Condition;
use crate::core::proof::declared::injected_keys;
use crate::core::view::export::ExportedTable;
use crate::core::view::field::{Field, Join, Target};

/// Returns `None` where the catalog was not read, or does not say.
fn is_in_catalog(pair: &TablePair, field: &Subject) -> Option<bool> {
    match &pair.observed {
        Some(table) => table.dataset.elements.is_some().then(|| table.dataset.has(field)),
        None => (pair.presence == Presence::Absent).then_some(false),
    }
}

fn needs_filter(pair: &TablePair, condition: Option<&Condition>) -> bool {
    let dataset = pair.observed.as_ref().map(|table| &table.dataset).or(pair.dataset());
    dataset.into_iter().flat_map(injected_keys).any(|key| !condition.is_some_and(|it| it.fixes(key)))
}

/// A field that is planned or deprecated is tested for as long as the catalog has it.
pub fn of_field(table: &ExportedTable<'_>, field: &Field<'_>) -> Option<&'static str> {
    let own = &table.loaded.own;
    match (is_in_catalog(own, &field.subject), field.announcement) {
        (None | Some(false), Some(announcement)) => Some(untestable(announcement)),
        (Some(false), None) => Some("not tested, since the catalog lacks it"),
        _ if table.failure.as_ref().is_some_and(|it| it.severity == Severity::Error) => {
            Some("not tested, since its view is broken")
        }
        _ if needs_filter(own, table.options.condition.as_ref()) => Some(
            "not tested, since its table has an injected projection; give that key its values with --where",
        ),
        _ => None,
    }
}

pub fn of_target(table: &ExportedTable<'_>, target: &Target<'_>) -> Option<&'static str> {
    let pair = table.loaded.target(target.subject);
    match pair.and_then(|pair| is_in_catalog(pair, target.subject)) {
        None | Some(false) if target.may_be_absent => Some(TARGET_MAY_BE_ABSENT),
        Some(false) => Some("not tested, since the catalog lacks its target"),
        _ if table.is_apart_from(target.table) => Some(TARGET_IN_OTHER_SOURCE),
        _ if pair.is_some_and(|pair| needs_filter(pair, None)) => {
            Some("not tested, since its target has an injected projection, and cannot be read whole")
        }
        _ => (target.join == Join::Impossible).then_some(NOT_COMPARABLE),
    }
}
