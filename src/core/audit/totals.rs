//! Running totals over tables, and the findings that belong to no single table.

use std::collections::{BTreeSet, HashMap};

use super::crawlers::{CrawledTables, judge_crawlers};
use super::inputs::Inputs;
use super::policy::{WaiverUse, apply_policy, apply_waivers};
use super::summary::Summary;
use super::table::TableResult;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::catalog::freshness::UnverifiedTables;
use crate::core::coverage::Coverage;
use crate::core::model::ModelSource;
use crate::core::model::waiver::Waiver;
use crate::core::rules::finding::Finding;
use crate::core::rules::{Check, DatabaseInput, RULES, Rule, RuleFamily, WaiverInput, checks, waiver_unused};

/// Which findings count, and whose tables make up the coverage. By default, all.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub rules: Vec<&'static Rule>,
    pub owner: Option<Owner>,
    /// Like `owner`, and also the findings that break or cast doubt on something of theirs.
    pub affects: Option<Owner>,
    /// In an environment, a waiver that covers nothing may be meant for another.
    pub skips_unused_waivers: bool,
}

impl Filter {
    pub fn owners(&self) -> impl Iterator<Item = &Owner> {
        self.owner.iter().chain(&self.affects)
    }

    fn admits_owner(&self, owner: Option<&Owner>) -> bool {
        self.owners().next().is_none() || self.owners().any(|wanted| owner == Some(wanted))
    }

    pub fn admits(&self, finding: &Finding) -> bool {
        let is_affected = |wanted: &Owner| finding.affected_owners().contains(&wanted);
        (self.rules.is_empty() || self.rules.contains(&finding.rule))
            && !(self.skips_unused_waivers && *finding.rule == waiver_unused::RULE)
            && (self.admits_owner(finding.owner.as_ref()) || self.affects.as_ref().is_some_and(is_affected))
    }
}

/// An audit adds each table once. History also takes a table out again when it changes.
#[derive(Default)]
pub struct Totals {
    pub filter: Filter,
    /// Finding whose tables a stale database holds takes a pass over them, which history can do without.
    pub names_owners_in_doubt: bool,
    summary: Summary,
    coverage: Coverage,
    unreadable: BTreeSet<TableId>,
    unseen: BTreeSet<TableId>,
    crawled: CrawledTables,
    /// How many findings make each use of a waiver.
    waiver_uses: HashMap<WaiverUse, usize>,
}

/// A table's result as it went into the totals, with its waivers applied.
pub struct CountedTable {
    pub result: TableResult,
    waivers_used: Vec<WaiverUse>,
}

/// The findings about databases, coverage and waivers, and the totals with them.
pub struct LakeResult {
    pub findings: Vec<Finding>,
    pub summary: Summary,
    pub coverage: Coverage,
}

fn owners_of(database: &Name, tables: &UnverifiedTables<'_>, model: &dyn ModelSource) -> Vec<Owner> {
    let mut owners = BTreeSet::new();
    for id in tables.names().into_iter().map(|table| TableId::new(database, table)) {
        let named = model.index().owners_in(&id);
        let by_default = || model.policy().owner_of(None, &Subject::of_table(&id));
        owners.extend(named.and_then(|it| it.of_table.as_ref()).or_else(by_default));
        owners.extend(named.into_iter().flat_map(|it| &it.of_fields));
    }
    owners.into_iter().cloned().collect()
}

impl Totals {
    pub fn new(filter: Filter) -> Self {
        Self { filter, ..Self::default() }
    }

    pub fn add(&mut self, inputs: &Inputs<'_>, id: &TableId, mut result: TableResult) -> CountedTable {
        let mut waivers_used = Vec::new();
        for finding in &mut result.findings {
            waivers_used.extend(apply_waivers(finding, inputs.model.waivers(), inputs.today()));
            if self.filter.admits(finding) {
                *self.summary.count_of(finding) += 1;
            }
        }
        waivers_used.iter().for_each(|index| *self.waiver_uses.entry(*index).or_default() += 1);
        if self.filter.admits_owner(result.owner.as_ref()) {
            self.summary.unchecked += result.unchecked;
            self.summary.proofs += result.proofs;
            self.coverage += result.coverage;
        }
        self.unreadable.extend(result.is_unreadable.then(|| id.clone()));
        self.unseen.extend(result.is_unseen.then(|| id.clone()));
        if let Some(crawler) = &result.crawler {
            self.crawled.entry((id.database.clone(), crawler.clone())).or_default().insert(id.table.clone());
        }
        CountedTable { result, waivers_used }
    }

    pub fn remove(&mut self, id: &TableId, counted: CountedTable) -> TableResult {
        let CountedTable { result, waivers_used } = counted;
        for finding in result.findings.iter().filter(|finding| self.filter.admits(finding)) {
            *self.summary.count_of(finding) -= 1;
        }
        waivers_used.iter().for_each(|index| *self.waiver_uses.entry(*index).or_default() -= 1);
        if self.filter.admits_owner(result.owner.as_ref()) {
            self.summary.unchecked -= result.unchecked;
            self.summary.proofs -= result.proofs;
            self.coverage -= result.coverage;
        }
        self.unreadable.remove(id);
        self.unseen.remove(id);
        if let Some(crawler) = &result.crawler {
            self.crawled.entry((id.database.clone(), crawler.clone())).or_default().remove(&id.table);
        }
        result
    }

    pub fn lake_result(&self, inputs: &Inputs<'_>) -> Result<LakeResult> {
        let (policy, waivers) = (inputs.model.policy(), inputs.model.waivers());
        let (mut found, unverified) = self.judge_databases(inputs)?;
        found.extend(judge_crawlers(inputs, &self.crawled));
        // A minimum is about the whole catalog, of which a selection says nothing.
        if inputs.scope.is_everything() && self.filter.owners().next().is_none() {
            for (_, check) in checks() {
                if let Check::Coverage(check) = check {
                    found.extend(check(&self.coverage, policy));
                }
            }
        }
        for (_, check) in checks().filter(|_| inputs.is_present) {
            if let Check::Repository(check) = check {
                found.extend(check(policy));
            }
        }
        let mut findings: Vec<_> =
            found.into_iter().filter_map(|finding| apply_policy(finding, policy)).collect();
        let used: Vec<_> =
            findings.iter_mut().flat_map(|finding| apply_waivers(finding, waivers, inputs.today())).collect();
        for mut finding in self.judge_waivers(inputs, &used) {
            let governed = finding.table().map(|id| inputs.model.read(&id)).transpose()?.flatten();
            finding.set_owner(governed.as_ref().map(|it| &it.dataset), policy);
            findings.extend(apply_policy(finding, policy));
        }
        findings.retain(|finding| self.filter.admits(finding));
        let summary = Summary { unverified, ..self.summary }.counting(&findings);
        Ok(LakeResult { findings, summary, coverage: self.coverage })
    }

    /// Also counts the governed tables that are unverified.
    fn judge_databases(&self, inputs: &Inputs<'_>) -> Result<(Vec<Finding>, usize)> {
        let Inputs { model, catalog, scope, now, .. } = *inputs;
        let (mut findings, mut count) = (Vec::new(), self.unreadable.len());
        for name in inputs.database_names().into_iter().filter(|name| scope.reaches_database(name)) {
            let unverified = UnverifiedTables::of(name, catalog, model, scope, now)?;
            let ids = unverified.names().into_iter().map(|table| TableId::new(name, table));
            count += ids.filter(|id| model.index().has(id) && !self.unreadable.contains(id)).count();
            let input =
                DatabaseInput { name, database: catalog.databases.get(name), unverified: &unverified, now };
            for (_, check) in checks() {
                if let Check::Database(check) = check {
                    let Some(mut finding) = check(&input) else { continue };
                    if self.names_owners_in_doubt {
                        finding.context_mut().in_doubt = owners_of(name, &unverified, model);
                    }
                    findings.push(finding);
                }
            }
        }
        Ok((findings, count))
    }

    /// `also_used` are the waivers that cover a finding outside any table.
    fn judge_waivers(&self, inputs: &Inputs<'_>, also_used: &[WaiverUse]) -> Vec<Finding> {
        let (scope, mut findings) = (inputs.scope, Vec::new());
        for (index, waiver) in inputs.model.waivers().all().iter().enumerate() {
            if !scope.is_everything() && !waiver.subject.exact().is_some_and(|subject| scope.covers(subject))
            {
                continue;
            }
            let has = |used: WaiverUse| {
                self.waiver_uses.get(&used).is_some_and(|uses| *uses > 0) || also_used.contains(&used)
            };
            let is_unused = !has(WaiverUse::Covers(index)) && self.saw_all_of(waiver);
            let is_outdated = has(WaiverUse::Outdated(index));
            for (_, check) in checks() {
                if let Check::Waiver(check) = check {
                    findings.extend(check(&WaiverInput {
                        index,
                        waiver,
                        is_unused,
                        is_outdated,
                        today: inputs.today(),
                    }));
                }
            }
        }
        findings
    }

    /// A waiver is not unused merely because its table could not be looked at, or its rule was not run.
    fn saw_all_of(&self, waiver: &Waiver) -> bool {
        let is_hidden = match waiver.subject.exact() {
            Some(subject) => {
                subject.table().is_some_and(|id| self.unreadable.contains(&id) || self.unseen.contains(&id))
            }
            None => self.unreadable.iter().chain(&self.unseen).any(|id| waiver.subject.reaches_table(id)),
        };
        !is_hidden && !RULES.iter().any(|rule| rule.id == waiver.rule && rule.family == RuleFamily::Model)
    }
}
