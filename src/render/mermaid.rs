//! Lineage as Mermaid flowcharts, which GitHub and GitLab draw inside Markdown.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use super::Out;
use crate::core::base::name::Name;
use crate::core::base::subject::Subject;
use crate::core::base::words::printable;
use crate::core::lineage::impact::{Dependence, Dependent, Dependents};
use crate::core::lineage::query_lineage::Derivation;
use crate::core::view::lineage::{Lineage, ListedView};

/// A subject's name is only ever a label. Its node is a number.
#[derive(Default)]
struct Chart {
    nodes: BTreeSet<Subject>,
    edges: BTreeSet<(Subject, Subject, &'static str)>,
}

/// Everything that Mermaid or HTML could read as syntax is written as an entity.
fn label(text: impl ToString) -> String {
    let mut label = String::new();
    for c in printable(&text.to_string()).chars() {
        if c.is_alphanumeric() || " _.-".contains(c) {
            label.push(c);
        } else {
            label += &format!("#{};", u32::from(c));
        }
    }
    format!("\"{label}\"")
}

impl Chart {
    fn link(&mut self, from: &Subject, to: &Subject, how: &'static str) {
        self.nodes.extend([from.clone(), to.clone()]);
        self.edges.insert((from.clone(), to.clone(), how));
    }

    /// A table is a box around those of its fields that are in the chart.
    fn write(mut self, out: Out<'_>) -> io::Result<()> {
        self.nodes.extend(Vec::from_iter(
            self.nodes.iter().filter_map(Subject::table).map(|id| Subject::of_table(&id)),
        ));
        let numbers: BTreeMap<_, usize> = self.nodes.iter().zip(1..).collect();
        writeln!(out, "flowchart LR")?;
        for group in
            Vec::from_iter(&self.nodes).chunk_by(|a, b| a.table().is_some() && a.table() == b.table())
        {
            let (table, fields) = (group[0], &group[1..]);
            let opening = if fields.is_empty() { "" } else { "subgraph " };
            writeln!(out, "  {opening}n{}[{}]", numbers[table], label(table))?;
            for field in fields {
                writeln!(out, "    n{}[{}]", numbers[field], label(field.field()))?;
            }
            if !fields.is_empty() {
                writeln!(out, "  end")?;
            }
        }
        for (from, to, how) in &self.edges {
            let arrow = if ["reads", "referenced by"].contains(how) { "-.->" } else { "-->" };
            writeln!(out, "  n{} {arrow}|{how}| n{}", numbers[from], numbers[to])?;
        }
        Ok(())
    }
}

pub fn lineage(out: Out<'_>, lineage: &Lineage) -> io::Result<()> {
    let mut chart = Chart::default();
    for ListedView { state, columns, .. } in lineage.views.iter().chain(&lineage.tables) {
        let (view, selected) = (&state.view, BTreeSet::from_iter(columns.iter().map(|column| &column.name)));
        chart.nodes.insert(view.subject());
        for link in
            view.links().iter().filter(|link| link.to.column().is_none_or(|name| selected.contains(name)))
        {
            chart.link(&link.from, &link.to, link.derivation.map_or("reads", Derivation::word));
        }
    }
    chart.write(out)
}

pub fn impact(out: Out<'_>, dependents: &Dependents) -> io::Result<()> {
    let mut chart = Chart::default();
    chart.nodes.insert(dependents.subject.clone());
    for Dependent { subject, how, via, .. } in &dependents.affected {
        let how = match how {
            Dependence::View => "reads",
            Dependence::Table => "builds",
            Dependence::Column(derivation) => derivation.word(),
            Dependence::Reference => "referenced by",
        };
        chart.link(via, subject, how);
    }
    for consumer in &dependents.consumers {
        let node = Subject::of_database(&Name::new(&consumer.job.edges.job));
        chart.link(&Subject::of_table(&consumer.reads), &node, "reads");
    }
    for id in dependents.unknown.keys() {
        chart.link(&dependents.subject, &Subject::of_table(id), "unknown");
    }
    chart.write(out)
}
