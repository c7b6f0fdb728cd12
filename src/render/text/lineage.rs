//! `lineage` and `impact`, as trees.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use itertools::Itertools;

use super::line::{BOLD, DIM, Line, RED, YELLOW, blank, line, styled, table};
use crate::core::base::name::TableId;
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::base::words::{count, grouped, joined};
use crate::core::lineage::impact::{Dependence, Dependent, Dependents};
use crate::core::lineage::query_lineage::{ColumnLineage, Derivation};
use crate::core::lineage::readers::ReachedConsumer;
use crate::core::trace::Traced;
use crate::core::view::lineage::{Lineage, ListedView};
use crate::render::{Out, wording};

/// Below this, lines are no longer indented further, so that a deep stack of views stays readable.
const DEEPEST_INDENT: usize = 12;

/// Writes `roots` and all that `expand` finds under them. It does not recurse, since views can be stacked deep.
fn tree<T>(out: Out<'_>, roots: Vec<T>, mut expand: impl FnMut(T) -> (Line, Vec<T>)) -> io::Result<()> {
    let mut levels = vec![roots.into_iter()];
    while let Some(level) = levels.last_mut() {
        let Some(node) = level.next() else {
            levels.pop();
            continue;
        };
        let branch = if level.len() == 0 { "└─ " } else { "├─ " };
        let above = levels[..levels.len() - 1].iter().take(DEEPEST_INDENT);
        let trunk: String = above.map(|level| if level.len() == 0 { "   " } else { "│  " }).collect();
        let (text, children) = expand(node);
        styled(DIM, trunk + branch).join(&text).write(out)?;
        levels.push(children.into_iter());
    }
    Ok(())
}

fn with_owner(text: Line, owner: Option<&Owner>) -> Line {
    text.styled(DIM, owner.map(|owner| format!("  owned by {owner}")).unwrap_or_default())
}

enum Node<'a> {
    Reads(&'a TableId, Vec<&'a Subject>),
    Column(&'a ColumnLineage),
    Source(&'a Subject, Derivation),
}

pub fn lineage(out: Out<'_>, lineage: &Lineage) -> io::Result<()> {
    // Each column is followed down once, or a stack of views would repeat itself under every one of them.
    let mut followed = BTreeSet::new();
    for ListedView { state, owner, columns } in lineage.views.iter().chain(&lineage.tables) {
        with_owner(styled(BOLD, &state.view.id), owner.as_ref()).write(out)?;
        for job in state.view.jobs.iter().flatten() {
            styled(DIM, "│  built by ").then(wording::job(job)).write(out)?;
        }
        state
            .faults
            .iter()
            .try_for_each(|fault| styled(DIM, "│  ").styled(RED, "broken: ").then(fault).write(out))?;
        state
            .unknown
            .iter()
            .try_for_each(|why| styled(DIM, "│  ").styled(YELLOW, "unknown: ").then(why).write(out))?;
        let mut reads = state.view.lineage.reads.iter().into_group_map_by(|read| read.table());
        let tables = state
            .view
            .lineage
            .tables
            .iter()
            .map(|id| Node::Reads(id, reads.remove(&Some(id.clone())).unwrap_or_default()));
        tree(out, tables.chain(columns.iter().map(Node::Column)).collect(), |node| match node {
            Node::Reads(id, fields) => {
                let fields = if fields.is_empty() {
                    String::new()
                } else {
                    format!(": {}", joined(fields.iter().map(|it| it.field())))
                };
                (styled(DIM, "reads ").then(id).styled(DIM, fields), Vec::new())
            }
            Node::Column(column) => {
                let level = state.meaning.sensitivity(&state.view.column_subject(&column.name));
                let text = line(&column.name)
                    .styled(YELLOW, level.map(|it| format!("  {}", it.value)).unwrap_or_default());
                let note = match (column.is_complete, column.sources.is_empty()) {
                    (false, _) => "  (not all of its sources are known)",
                    (true, true) if column.counts_rows => "  (a count of rows)",
                    (true, true) => "  (from no field)",
                    (true, false) => "",
                };
                (text.styled(DIM, note), sources_of(column))
            }
            Node::Source(source, how) => {
                let text = styled(DIM, format!("{} of ", how.word())).then(source);
                match lineage.column(source) {
                    Some(below) if followed.insert(source) => (text, sources_of(below)),
                    Some(_) => (text.styled(DIM, "  (as above)"), Vec::new()),
                    None => (text, Vec::new()),
                }
            }
        })?;
        blank(out)?;
    }
    let broken = lineage.views.iter().filter(|it| it.state.is_broken()).count();
    let unknown = lineage.views.iter().filter(|it| !it.state.unknown.is_empty()).count();
    line(format!(
        "{}, {} broken, {} not fully resolved",
        count(lineage.views.len(), "view"),
        grouped(broken),
        grouped(unknown)
    ))
    .then(if lineage.tables.is_empty() {
        String::new()
    } else {
        format!("; {} built from others", count(lineage.tables.len(), "table"))
    })
    .write(out)
}

fn sources_of(column: &ColumnLineage) -> Vec<Node<'_>> {
    column.sources.iter().map(|(source, how)| Node::Source(source, *how)).collect()
}

pub fn impact(out: Out<'_>, dependents: &Dependents) -> io::Result<()> {
    let Dependents { subject, affected, consumers, follows_jobs, usage, unknown } = dependents;
    let listed: BTreeSet<_> = affected.iter().map(|it| &it.subject).collect();
    // A column stands under its view, and anything else under the nearest listed subject that it depends on.
    let mut children: BTreeMap<Option<Subject>, Vec<&Dependent>> = BTreeMap::new();
    for dependent in affected {
        let steps = match dependent.how {
            Dependence::Column(_) => dependent.subject.parent(),
            _ if dependent.depth == 1 => &[],
            _ => dependent.via.steps(),
        };
        let parent = (1..=steps.len())
            .rev()
            .map(|end| Subject::from_steps(steps[..end].to_vec()))
            .find(|it| listed.contains(it));
        children.entry(parent).or_default().push(dependent);
    }
    styled(BOLD, subject).write(out)?;
    tree(out, children.remove(&None).unwrap_or_default(), |dependent| {
        let text = match dependent.how {
            Dependence::View => {
                with_owner(styled(DIM, "view ").then(&dependent.subject), dependent.owner.as_ref())
            }
            Dependence::Table => {
                let jobs = joined(dependent.jobs.iter().map(|job| format!("job {}", wording::job(job))));
                let jobs = if jobs.is_empty() { "by its `derived_from`".to_owned() } else { jobs };
                with_owner(styled(DIM, "table ").then(&dependent.subject), dependent.owner.as_ref())
                    .styled(DIM, format!("  ({jobs})"))
            }
            Dependence::Column(how) => {
                line(dependent.subject.field()).styled(DIM, format!("  {} of {}", how.word(), dependent.via))
            }
            Dependence::Reference => with_owner(
                line(&dependent.subject).styled(DIM, format!("  refers to {}", dependent.via)),
                dependent.owner.as_ref(),
            ),
        };
        let mut below = children.remove(&Some(dependent.subject.clone())).unwrap_or_default();
        below.sort_by_key(|it| matches!(it.how, Dependence::View | Dependence::Table));
        (text, below)
    })?;
    blank(out)?;
    if !consumers.is_empty() {
        let row = |ReachedConsumer { job, reads, .. }: &ReachedConsumer| {
            let kind = if job.edges.is_exposure { "exposure" } else { "job" };
            let owner = with_owner(styled(DIM, format!("reads {reads}")), job.edges.owner.as_ref());
            vec![styled(DIM, kind), line(wording::job(job)), owner]
        };
        table(out, 0, consumers.iter().map(row))?;
        blank(out)?;
    }
    if let Some(usage) = usage {
        line(format!("Read by {}.", wording::usage(usage, ""))).write(out)?;
    }
    if !follows_jobs {
        styled(YELLOW, wording::ONLY_VIEWS).write(out)?;
    }
    if !unknown.is_empty() {
        styled(YELLOW.bold(), "Could not be judged, and may depend on it too").write(out)?;
        table(out, 2, unknown.iter().map(|(id, why)| vec![line(id), styled(DIM, why)]))?;
        blank(out)?;
    }
    let number = |is_kind: fn(Dependence) -> bool| affected.iter().filter(|it| is_kind(it.how)).count();
    let owners: BTreeSet<_> = affected
        .iter()
        .filter_map(|it| it.owner.as_ref())
        .chain(consumers.iter().filter_map(|it| it.job.edges.owner.as_ref()))
        .collect();
    let exposures = consumers.iter().filter(|it| it.job.edges.is_exposure).count();
    let others = [
        (number(|how| how == Dependence::Table), "table"),
        (consumers.len() - exposures, "other job"),
        (exposures, "exposure"),
    ];
    let others: String = others
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, noun)| format!(", {}", count(number, noun)))
        .collect();
    line(format!(
        "{}, {}, {}{others}",
        count(number(|how| how == Dependence::View), "view"),
        count(number(|how| matches!(how, Dependence::Column(_))), "column"),
        count(number(|how| how == Dependence::Reference), "reference")
    ))
    .then(if owners.is_empty() { String::new() } else { format!("; owned by {}", joined(owners)) })
    .write(out)
}

pub fn traced(out: Out<'_>, traced: &Traced) -> io::Result<()> {
    match traced.commit {
        Some(commit) => line("Recorded evidence ").styled(BOLD, commit.short()).then(format!(
            " on {}: {}",
            traced.branch,
            traced.extent()
        )),
        None => line(format!("Nothing new to record: {}", traced.extent())),
    }
    .write(out)?;
    let gaps = [
        (
            traced.partial_jobs,
            "job",
            "not resolved for every column; the edges between their tables are recorded",
        ),
        (traced.unresolved_queries, "query", "not fully resolved; what else they read is unknown"),
        (traced.foreign_datasets, "dataset", "in the events and not in the catalog"),
    ];
    let gaps = gaps.into_iter().filter(|(number, ..)| *number > 0);
    table(out, 2, gaps.map(|(number, noun, what)| vec![styled(YELLOW, count(number, noun)), line(what)]))
}
