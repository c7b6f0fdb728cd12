//! `review`: a proposal against its merge base, judged by the base's policy.

use std::collections::BTreeSet;

use super::compare::ModelPair;
use super::model_source::ModelSource;
use super::points::CatalogAt;
use super::{Point, Workspace};
use crate::core::audit::{Inputs, Report, audit, check};
use crate::core::error::{Error, Result};
use crate::core::finding::Finding;
use crate::core::model::Model;
use crate::core::name::ObjectId;
use crate::core::policy_diff::diff_policy;
use crate::core::review::{Review, approvers, only_in, resolved, untouched_meaning};
use crate::core::rules::Family;
use crate::core::selector::Scope;
use crate::core::words::shell_word;

impl Workspace<'_> {
    /// With no `revision`, the work tree is the proposal.
    pub fn review(&self, revision: Option<&str>, base: Option<&str>) -> Result<Review> {
        let (repo, console) = (self.repo()?, self.context.console);
        let proposal =
            self.existing_model_at(revision.map(|revision| Point::Revision(revision.to_owned())).as_ref())?;
        let head = proposal.commit().or(repo.head()).ok_or_else(|| {
            Error::new("nothing is committed yet, so there is no base to compare with")
                .next("commit the model first")
        })?;
        let (base_tip, fork) = self.base_of(head, base)?;
        let (base_source, fork_source) = (self.source_of(Some(base_tip))?, self.source_of(Some(fork))?);
        let (policy, waivers) = (base_source.policy()?, base_source.waivers()?);
        // A proposal must not pick its own evidence either.
        let context = super::Context {
            catalog_branch: self.context.catalog_branch.clone().or(Some(policy.catalog_branch.clone())),
            ..self.context.clone()
        };
        let judge = Workspace::open(context)?;
        let catalog = match judge.catalog_branch()?.tip() {
            Some(_) => Some(judge.catalog_at(None)?),
            None if repo.remotes().is_empty() => None,
            None => return Err(judge.no_snapshot()),
        };
        if catalog.is_none() {
            console.warn(&format!("{}, so only the model's own rules are judged", judge.no_snapshot()));
        }
        let pair = ModelPair::load(&fork_source, &proposal, console)?;
        let (changes, policy_changes) = (pair.changes(), diff_policy(&pair.before, &pair.after));
        let mut sides = [pair.before, pair.after];
        let referrers = sides.iter().flat_map(|model| pair.ids.iter().flat_map(|id| model.referrers(id)));
        let scope = Scope::of_tables(&referrers.chain(&pair.ids).cloned().collect::<BTreeSet<_>>());
        let (owners, untouched_meaning) =
            (approvers(&changes, [&sides[0], &sides[1]]), untouched_meaning(&changes, &sides[0]));
        let judged = |sides: &mut [Model; 2], scope: &Scope| -> Result<[Report; 2]> {
            sides
                .iter_mut()
                .for_each(|model| (model.policy, model.waivers) = (policy.clone(), waivers.clone()));
            Ok([
                self.judge_side(&sides[0], catalog.as_ref(), scope)?,
                self.judge_side(&sides[1], catalog.as_ref(), scope)?,
            ])
        };
        let mut reports = judged(&mut sides, &scope)?;
        // A minimum is about the whole catalog, so moving the coverage is the one thing that needs all of it.
        if !policy.min_coverage.is_empty() && reports[0].coverage != reports[1].coverage {
            sides = [fork_source.load_all(console)?, proposal.load_all(console)?];
            reports = judged(&mut sides, &Scope::default())?;
        }
        let [before, after] = reports.map(|report| report.findings);
        let located = |mut findings: Vec<Finding>, side: usize, source: &ModelSource<'_>| {
            source.locate(&sides[side], &mut findings);
            findings
        };
        Ok(Review {
            base: fork,
            proposal: self.version_of(&proposal)?,
            catalog: catalog.map(|at| at.version),
            resolved: located(resolved(&before, &after), 0, &fork_source),
            introduced: located(only_in(&after, &before), 1, &proposal),
            policy,
            changes,
            policy_changes,
            owners,
            untouched_meaning,
            folder: self.folder.clone(),
        })
    }

    /// The audit's findings and those of `check` together.
    fn judge_side(&self, model: &Model, catalog: Option<&CatalogAt>, scope: &Scope) -> Result<Report> {
        let now = self.context.now();
        let checked = check(model, scope, now.date_naive());
        let Some(CatalogAt { catalog, .. }) = catalog else { return Ok(checked) };
        let mut report =
            audit(&Inputs { model, catalog, tables: &self.tables(), scope, now }, self.context.console)?;
        // The waivers here are the base's, and what the proposal does to them is listed by itself.
        report.findings.retain(|finding| finding.rule.can_be_waived());
        report
            .findings
            .extend(checked.findings.into_iter().filter(|finding| finding.rule.family == Family::Model));
        report.findings.sort_by(Finding::report_order);
        Ok(report)
    }

    /// The base's tip, and its merge base with `head`.
    fn base_of(&self, head: ObjectId, base: Option<&str>) -> Result<(ObjectId, ObjectId)> {
        let (repo, branch) = (self.repo()?, &self.policy.governed_branch);
        let remote = repo.remotes_for(branch).into_iter().next().unwrap_or_else(|| "origin".to_owned());
        let name =
            base.map_or(branch.as_str(), |base| base.strip_prefix(&format!("{remote}/")).unwrap_or(base));
        let fetch = format!(
            "fetch it with `git fetch {}{} {}`",
            if repo.is_shallow() { "--unshallow " } else { "" },
            shell_word(&remote),
            shell_word(&format!("+refs/heads/{name}:refs/remotes/{remote}/{name}"))
        );
        let tip = base.map_or_else(|| repo.newest_of(branch), |base| Ok(repo.resolve(base)))?;
        let tip = tip.ok_or_else(|| {
            Error::new(format!("there is no merge base, since this clone has no {name}")).next(&fetch)
        })?;
        let fork = repo.merge_base(head, tip).ok_or_else(|| {
            let way_out = if repo.is_shallow() {
                fetch.as_str()
            } else {
                "name the branch that the proposal left with --base"
            };
            Error::new(format!("the proposal and {name} have no merge base in this clone")).next(way_out)
        })?;
        Ok((tip, fork))
    }
}
