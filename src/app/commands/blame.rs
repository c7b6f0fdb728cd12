//! `blame`.

use crate::app::load::audit_data::require_matches;
use crate::app::load::change_log::{read_change_log, warn_if_cut};
use crate::app::load::workspace::Workspace;
use crate::core::base::error::{Error, Result};
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::time::Age;
use crate::core::history::{Blame, catalog_changes_by_table};

pub fn blame(workspace: &Workspace<'_>, selector: &Selector, older_than: Option<Age>) -> Result<Blame> {
    let models = workspace.models();
    let (timeline, commits) = (workspace.snapshots().branch()?.timeline()?, models.governed_commits()?);
    let (scope, branch) = (Scope::from(selector.clone()), &models.policy.governed_branch);
    warn_if_cut(models.context.console, &timeline, &commits);
    let log = read_change_log(workspace, &scope, &timeline, &commits, true)?;
    if let Some(fault) = log.fault {
        return Err(Error::new(format!("the model on {branch} cannot be read: {fault}"))
            .next("mend it there, and commit"));
    }
    let mut types: Vec<_> = log.versions.into_values().collect();
    types.iter_mut().for_each(|versions| versions.reverse());
    let (catalog_changes, now) = (catalog_changes_by_table(log.events), models.context.now());
    let blame = Blame {
        scope,
        types,
        policies: log.policies,
        catalog_changes,
        older_than: None,
        catalog_is_cut: timeline.is_cut(),
        now,
    };
    if blame.claims().next().is_none() {
        require_matches(workspace, &blame.scope)?;
        return Err(Error::new(format!("nothing is claimed of `{selector}` on the branch {branch}"))
            .next("adopt it, and commit its type there"));
    }
    Ok(Blame { older_than, ..blame })
}
