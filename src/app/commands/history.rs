//! `history`: an audit at every snapshot, at every commit that changed the model, and when evidence arrived.

use crate::app::load::change_log::warn_if_cut;
use crate::app::load::models::fast_forwards;
use crate::app::load::point::Point;
use crate::app::load::replay::{Past, Replay, Stretch};
use crate::app::load::workspace::Workspace;
use crate::core::audit::totals::Filter;
use crate::core::base::error::Result;
use crate::core::base::scope::Scope;
use crate::core::history::{History, Period, Window};

#[derive(Debug, Clone, Default)]
pub struct HistoryQuery {
    pub scope: Scope,
    /// One model to hold against every snapshot.
    pub model: Option<Point>,
    pub filter: Filter,
    pub window: Window,
    pub every: Option<Period>,
}

pub fn history(workspace: &Workspace<'_>, query: &HistoryQuery) -> Result<History> {
    let (models, snapshots, console) = (workspace.models(), workspace.snapshots(), workspace.context.console);
    let (timeline, tables) = (snapshots.timeline()?, snapshots.tables().remembering_evidence());
    if let Some(until) = query.window.until.filter(|until| timeline.newest_at(*until).is_none()) {
        // Fails with the message that names the first snapshot.
        snapshots.catalog_at(Some(&Point::Time(until)))?;
    }
    let fixed = query.model.as_ref().map(|point| models.existing_at(Some(point))).transpose()?;
    let line = if fixed.is_some() { Vec::new() } else { models.governed_commits()? };
    warn_if_cut(console, &timeline, &line);
    let model = fixed.map_or_else(|| models.empty(), |files| models.load(files, &query.scope))?;
    let filter =
        Filter { skips_unused_waivers: snapshots.naming.environment.is_some(), ..query.filter.clone() };
    let (past, commit) = (Past { models, timeline: &timeline, tables: &tables }, model.files.commit());
    let mut replay = Replay::new(past, (model, commit), &line, &query.scope, filter);
    replay.run(&Scope::default(), Stretch::default())?;
    let mut history = replay.builder.finish(replay.is_cut, models.context.now());
    query.filter.owner.iter().try_for_each(|owner| replay.model.require_owner(owner))?;
    history.narrow(query.window);
    history.caveats = timeline.retracted_in(query.window, &query.scope);
    history.caveats.extend(fast_forwards(&line, query.window));
    query.every.into_iter().for_each(|period| history.thin(period));
    Ok(history)
}
