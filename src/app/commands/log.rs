//! `log`: the changes of both branches, read for the selected tables only.

use std::collections::HashSet;

use crate::app::load::audit_data::require_matches;
use crate::app::load::change_log::{ChangeLog, read_change_log, warn_if_cut};
use crate::app::load::models::fast_forwards;
use crate::app::load::workspace::Workspace;
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::history::EventSource;
use crate::core::history::ReusedNames;
use crate::core::history::{Caveat, Event, Window, follow_renames};
use crate::core::schema::series::is_dbt_leftover;

pub fn log(workspace: &Workspace<'_>, scope: &Scope, window: Window) -> Result<(Vec<Event>, Vec<Caveat>)> {
    let (snapshots, console) = (workspace.snapshots(), workspace.context.console);
    let (timeline, commits) = (snapshots.branch()?.timeline()?, workspace.models().governed_commits()?);
    if timeline.snapshots().is_empty() {
        console.warn(&format!("{}, so only the model's changes are shown", snapshots.no_snapshot()));
    }
    warn_if_cut(console, &timeline, &commits);
    let ChangeLog { mut events, renames, fault, .. } =
        read_change_log(workspace, scope, &timeline, &commits, false)?;
    fault.iter().for_each(|fault| {
        console.warn(&format!("the newest model cannot be read, so its changes are missing: {fault}"))
    });
    let is_mentioned = |selector: &Selector| {
        events.iter().flat_map(|event| &event.changes).any(|change| selector.covers(&change.subject))
    };
    if !scope.selectors().iter().all(is_mentioned) {
        // What never changed may still exist; what does not exist either is a mistake.
        require_matches(workspace, scope)?;
    }
    // A name that passed to another table leads to that table, and its earlier past belongs to the renamed one.
    let reused = ReusedNames::find(&events, &renames);
    let (passed_on, mut renames): (Vec<_>, Vec<_>) = renames
        .into_iter()
        .partition(|(old, _)| old.column().is_none() && old.table().is_some_and(|id| reused.has(&id)));
    let named = follow_renames(scope, &renames);
    let inherited: Vec<_> = passed_on
        .into_iter()
        .filter(|(_, new)| new.table().is_some_and(|id| named.reaches_table(&id)))
        .collect();
    for event in &mut events {
        let mut changes = std::mem::take(&mut event.changes);
        changes.retain(|change| {
            change.subject.table().is_none_or(|id| match reused.means_later_table(&id, event) {
                Some(true) => named.reaches_table(&id),
                Some(false) => inherited.iter().any(|(old, _)| change.subject.is_within(old)),
                None => true,
            })
        });
        event.changes = changes;
    }
    renames.extend(inherited);
    let followed = follow_renames(scope, &renames);
    events.iter_mut().for_each(|event| event.narrow(&followed));
    if scope.is_everything() {
        // Any table that ever had a type has a change of the model.
        let of_model = events.iter().filter(|event| event.source == EventSource::Model);
        let typed: HashSet<_> =
            of_model.flat_map(|it| &it.changes).filter_map(|it| it.subject.table()).collect();
        let is_excluded = |id: TableId| {
            workspace.policy.excludes(&id) || (is_dbt_leftover(&id.table) && !typed.contains(&id))
        };
        for event in events.iter_mut().filter(|event| event.source == EventSource::Catalog) {
            event.changes.retain(|change| !change.subject.table().is_some_and(is_excluded));
        }
    }
    events.retain(|event| event.changes.len() + event.policy_changes.len() > 0 && window.holds(event.at));
    events.sort_by_key(|event| event.at);
    events.reverse();
    let (shown, mut proposals): (HashSet<_>, _) =
        (events.iter().map(|event| event.commit).collect(), commits);
    proposals.retain(|commit| shown.contains(&commit.id));
    let mut caveats = timeline.retracted_in(window, &followed);
    caveats.extend(fast_forwards(&proposals, window));
    Ok((events, caveats))
}
