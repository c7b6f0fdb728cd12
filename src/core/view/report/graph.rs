//! The whole lineage graph as a list of edges, which the page follows from any table or field.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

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
    let (views, nodes) = (index.views, [index.all()?, index.views.all_built()?].concat());
    let mut edges: Vec<_> = nodes.par_iter().flat_map_iter(|node| edges_into(node)).collect();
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

fn edges_into(node: &View) -> Vec<Edge> {
    let (jobs, lineage) = (Arc::<[Job]>::from(node.jobs.as_deref().unwrap_or_default()), &node.lineage);
    let edge = |from, to, reading| Edge { from, to: Some(to), reading, jobs: jobs.clone() };
    let whole = BTreeSet::from_iter(node.opaque.iter().map(Subject::of_table));
    let known = node.links().into_iter().filter(|link| !whole.contains(&link.from));
    let reading = |link: &Link| link.derivation.map_or(Reading::Read, Reading::Computed);
    let mut edges =
        Vec::from_iter(known.map(|link| edge(link.from.clone(), link.to.clone(), reading(&link))));
    edges.extend(whole.into_iter().map(|from| edge(from, node.subject(), Reading::AnyField)));
    // A query still asks for a field that has been dropped, and fails over it.
    let mut missing = BTreeSet::from_iter(lineage.faults.iter().flat_map(|fault| fault.subjects(lineage)));
    missing
        .retain(|it| it.column().is_some() && !lineage.reads.contains(it) && !it.is_within(&node.subject()));
    edges.extend(missing.into_iter().map(|from| edge(from, node.subject(), Reading::Read)));
    edges
}
