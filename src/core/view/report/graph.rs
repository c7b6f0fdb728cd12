//! The whole lineage graph as a list of edges, which the page follows from any table or field.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::core::base::error::Result;
use crate::core::base::subject::Subject;
use crate::core::lineage::query_lineage::Derivation;
use crate::core::lineage::readers::ViewIndex;
use crate::core::lineage::recorded::Job;
use crate::core::lineage::views::{Link, View};

#[derive(Clone, Copy)]
pub enum Reading {
    Computed(Derivation),
    /// Joined or filtered on, or counted.
    Read,
    /// Only the tables are known, so any field may be read.
    AnyField,
    /// The query fails over this field, which is gone or no longer fits.
    Fails,
}

pub struct Edge {
    pub from: Subject,
    /// Nothing for an exposure, and for a job that writes no table.
    pub to: Option<Subject>,
    pub reading: Reading,
    /// None for a view.
    pub jobs: Arc<[Job]>,
}

pub fn edges(index: &ViewIndex<'_>) -> Result<Vec<Edge>> {
    let (views, mut edges) = (index.views, Vec::new());
    for node in [index.all()?, views.all_built()?].concat() {
        let built = if node.is_built() { views.built_state(&node.id, None)? } else { None };
        let failing = match built {
            Some(state) => state.fault_subjects,
            None => views.state(node.clone(), None)?.fault_subjects,
        };
        edges.extend(edges_into(&node, failing));
    }
    let mut seen = BTreeSet::new();
    for id in views.traces()?.inputs() {
        for job in views.consumers(id)?.into_iter().filter(|job| seen.insert(job.edges.job.clone())) {
            let (read, jobs) = (job.edges.clone(), Arc::<[Job]>::from([job]));
            let whole = read.opaque.iter().map(|id| (Subject::of_table(id), Reading::AnyField));
            let counted = read.tables.difference(&read.opaque).map(Subject::of_table);
            let counted = counted.filter(|table| !read.reads.iter().any(|field| field.is_within(table)));
            let fields = read.reads.iter().cloned().chain(counted).map(|from| (from, Reading::Read));
            edges.extend(whole.chain(fields).map(|(from, reading)| Edge {
                from,
                to: None,
                reading,
                jobs: jobs.clone(),
            }));
        }
    }
    Ok(edges)
}

fn edges_into(node: &View, failing: Vec<Subject>) -> Vec<Edge> {
    let jobs = Arc::<[Job]>::from(node.jobs.as_deref().unwrap_or_default());
    let edge = |from, to, reading| Edge { from, to: Some(to), reading, jobs: jobs.clone() };
    let whole = BTreeSet::from_iter(node.opaque.iter().map(Subject::of_table));
    let mut failing = BTreeSet::from_iter(failing);
    failing.retain(|it| it.column().is_some() && !it.is_within(&node.subject()));
    let links = node.links().into_iter();
    let known = links.filter_map(|Link { from, to, derivation }| match derivation {
        Some(derivation) => Some(edge(from, to, Reading::Computed(derivation))),
        None => (!whole.contains(&from) && !failing.contains(&from)).then(|| edge(from, to, Reading::Read)),
    });
    let mut edges = Vec::from_iter(known);
    edges.extend(whole.into_iter().map(|from| edge(from, node.subject(), Reading::AnyField)));
    edges.extend(failing.into_iter().map(|from| edge(from, node.subject(), Reading::Fails)));
    edges
}
