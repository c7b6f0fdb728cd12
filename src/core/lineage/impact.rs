//! Everything that depends on a table or a field: views, tables that jobs build, their columns, references, and
//! dashboards.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use itertools::Itertools;

use super::query_lineage::Derivation;
use super::readers::{ReachedConsumer, ReachedView, ViewIndex};
use super::recorded::Job;
use super::usage::Usage;
use super::views::View;
use crate::core::base::error::Result;
use crate::core::base::name::TableId;
use crate::core::base::owner::Owner;
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::subject::Subject;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Dependence {
    /// A view reads it.
    View,
    /// A table is built from it.
    Table,
    /// A view's or such a table's column is computed from it.
    Column(Derivation),
    /// A field has `references` to it.
    Reference,
}

pub struct Dependent {
    pub subject: Subject,
    pub how: Dependence,
    /// What it depends on directly: the subject that was asked about or a part of it, or an earlier dependent.
    pub via: Subject,
    pub depth: usize,
    pub owner: Option<Owner>,
    /// For a table, the jobs that build it from `via`.
    pub jobs: Vec<Job>,
}

pub struct Dependents {
    pub subject: Subject,
    /// Nearest first.
    pub affected: Vec<Dependent>,
    pub consumers: Vec<ReachedConsumer>,
    /// False if no job is recorded, so that only views and `derived_from` were followed.
    pub follows_jobs: bool,
    /// `None` if no history of queries is recorded.
    pub usage: Option<Usage>,
    /// The views that may depend on it in ways that are not listed, and why that cannot be told.
    pub unknown: BTreeMap<TableId, String>,
}

impl ViewIndex<'_> {
    pub fn dependents(&self, subject: &Subject) -> Result<Dependents> {
        let scope = Scope::from(Selector::literal(subject));
        let reached = match subject.column() {
            None => {
                self.with_views_above(self.readers_of_scope(&scope)?, BTreeSet::from_iter(subject.table()))?
            }
            // A view on a link depends only on the fields that it reads there.
            Some(_) => {
                let [links, first] = self.readers_through_links(subject, View::reads)?;
                let seen = links.iter().map(|link| link.id.clone()).chain(subject.table()).collect();
                let links = links.into_iter().map(|view| ReachedView { view, through: None, depth: 1 });
                links.chain(self.with_views_above(first, seen)?).collect()
            }
        };
        let mut found = Found::default();
        for ReachedView { view, through, depth } in &reached {
            let via = through.as_ref().or_else(|| {
                view.lineage.tables.iter().find(|id| subject.table().is_none() && scope.reaches_table(id))
            });
            found.add(
                view.subject(),
                if view.is_built() { Dependence::Table } else { Dependence::View },
                via.map_or_else(|| subject.clone(), Subject::of_table),
                *depth,
            );
        }
        let links = reached.iter().flat_map(|it| it.view.links());
        let links = links.filter_map(|link| Some((link.derivation?, link)));
        let links = links.into_group_map_by(|(_, link)| link.from.whole_column());
        let direct = links.values().flatten().filter(|(_, link)| link.from.overlaps(subject));
        let direct =
            direct.sorted_by_key(|(_, link)| (&link.to, &link.from)).map(|step| (step, subject.clone(), 1));
        let (mut due, mut followed) = (VecDeque::from_iter(direct), BTreeSet::new());
        while let Some(((derivation, link), part, depth)) = due.pop_front() {
            found.add(link.to.clone(), Dependence::Column(*derivation), link.from.clone(), depth);
            // The member of a struct that is copied is that member of the copy, and no other.
            let copied = part.moved(&link.from, &link.to).filter(|_| *derivation == Derivation::Copy);
            let part = copied.unwrap_or_else(|| link.to.clone());
            if followed.insert(part.clone()) {
                let next =
                    links.get(&link.to).into_iter().flatten().filter(|(_, it)| it.from.overlaps(&part));
                due.extend(next.map(|step| (step, part.clone(), depth + 1)));
            }
        }
        let index = self.views.model.index();
        let targets = index.targets().filter(|id| scope.reaches_table(id)).map(Subject::of_table);
        for reference in
            targets.flat_map(|table| index.references_into(&table)).filter(|it| it.target.is_within(subject))
        {
            found.add(reference.from.subject.clone(), Dependence::Reference, reference.target.clone(), 1);
        }
        let mut next = 0;
        while let Some((field, depth)) = found.list.get(next).map(|it| (it.subject.clone(), it.depth + 1)) {
            next += 1;
            for reference in index.references_into(&field) {
                found.add(
                    reference.from.subject.clone(),
                    Dependence::Reference,
                    reference.target.clone(),
                    depth,
                );
            }
        }
        let mut affected = found.list;
        affected.retain(|it| it.subject != *subject);
        affected.sort_by(|a, b| (a.depth, &a.subject).cmp(&(b.depth, &b.subject)));
        for dependent in &mut affected {
            dependent.owner = self.views.owner_of(&dependent.subject)?;
            if let Some(id) = dependent.subject.table().filter(|_| dependent.how == Dependence::Table) {
                dependent.jobs = self.views.built(&id)?.and_then(|it| it.jobs.clone()).unwrap_or_default();
                dependent
                    .jobs
                    .retain(|job| job.edges.may_read(&dependent.via) || job.edges.may_read(subject));
            }
        }
        let usage = self.views.tables.usage(self.views.now, self.views.model.policy().max_lineage_age)?;
        Ok(Dependents {
            subject: subject.clone(),
            unknown: self.unjudged(subject, &scope, &reached)?,
            affected,
            consumers: self.consumers_of(subject, &reached)?,
            follows_jobs: self.views.traces()?.has_jobs(self.views.now),
            usage: usage.map(|log| log.of(subject, None)),
        })
    }

    fn unjudged(
        &self,
        subject: &Subject,
        scope: &Scope,
        reached: &[ReachedView],
    ) -> Result<BTreeMap<TableId, String>> {
        let mut suspects = self.all()?;
        suspects.retain(|view| !view.lineage.is_parsed);
        suspects.extend(self.readers_of_scope(scope)?);
        for id in subject.table().iter().chain(reached.iter().map(|it| &it.view.id)) {
            suspects.extend(self.mentioning(id)?);
        }
        suspects
            .retain(|view| !view.lineage.unknown.is_empty() && subject.table().as_ref() != Some(&view.id));
        Ok(suspects.iter().map(|view| (view.id.clone(), view.lineage.unknown.join("; "))).collect())
    }
}

#[derive(Default)]
struct Found {
    list: Vec<Dependent>,
    seen: BTreeSet<Subject>,
}

impl Found {
    fn add(&mut self, subject: Subject, how: Dependence, via: Subject, depth: usize) {
        if self.seen.insert(subject.clone()) {
            self.list.push(Dependent { subject, how, via, depth, owner: None, jobs: Vec::new() });
        }
    }
}
