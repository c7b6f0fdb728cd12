//! Tells each owner what is new, and remembers who has heard it.

use std::path::Path;

use super::{REMOTE, save};
use crate::app::commands::audit::told_at;
use crate::app::load::audit_data::AuditData;
use crate::app::load::point::Point;
use crate::app::load::workspace::Workspace;
use crate::core::audit::digest::{Digest, Digests, Told};
use crate::core::audit::totals::Filter;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::ObjectId;
use crate::core::outcome::Audited;
use crate::programs::run_shell;
use crate::store::told::{self, LastTold};

/// What the owners knew before this run. `snapshot` was the newest then. Returns `None` in the first run.
pub fn last_told(
    workspace: &Workspace<'_>,
    data: &AuditData<'_>,
    snapshot: Option<ObjectId>,
) -> Result<Option<Told>> {
    let Some(snapshot) = snapshot else { return Ok(None) };
    let snapshots = workspace.snapshots();
    let point = match told::fetch(snapshots.repo()?, REMOTE, snapshots.branch_name)? {
        Some(LastTold::Findings(told)) => return Ok(Some(told)),
        Some(LastTold::Until(time)) => Point::Time(time),
        None => Point::Revision(snapshot.to_string()),
    };
    told_at(workspace, data, &Filter::default(), &point).map(Some)
}

pub struct Messenger<'a> {
    /// Gets a file for each digest.
    pub folder: &'a Path,
    /// A shell command.
    pub notify: Option<&'a str>,
    pub text_of: fn(&Digest, &Digests) -> String,
}

impl Messenger<'_> {
    /// Fails if a digest could not be sent, after the others were. Its owner is then told by the next run.
    pub fn send(&self, workspace: &Workspace<'_>, audited: &Audited, earlier: Option<&Told>) -> Result<()> {
        let (snapshots, context) = (workspace.snapshots(), &workspace.context);
        let (mut told, mut failures) = (Told::of(&audited.result.findings, context.now()), Vec::new());
        // Where a checkout is used again, the last run's digests must not pass for this one's.
        for number in 1.. {
            if std::fs::remove_file(self.folder.join(format!("{number}.txt"))).is_err() {
                break;
            }
        }
        if let Some((all, earlier)) = audited.digests.as_ref().zip(earlier) {
            for (digest, number) in all.list.iter().zip(1..) {
                let (text, owner) = ((self.text_of)(digest, all), digest.owner.as_deref());
                save(self.folder, &format!("{number}.txt"), &text)?;
                let Some(script) = self.notify else { continue };
                if !run_shell(script, &context.folder, ("PURPORT_OWNER", owner.unwrap_or_default()), &text)? {
                    told.take_back(&digest.owner, earlier);
                    let whose = owner.unwrap_or("the findings with no owner");
                    let error = Error::new(format!("PURPORT_NOTIFY failed for {whose}"));
                    failures.push(
                        error.next("their digest is among the reports, and the next run tells them again"),
                    );
                }
            }
        }
        if let Err(error) = told::push(snapshots.repo()?, REMOTE, snapshots.branch_name, &told) {
            context.console.warn(&format!("the next digests may repeat these: {error}"));
        }
        Error::all(failures)
    }
}
