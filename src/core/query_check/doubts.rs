//! What a query reads, itself or through views, that is broken, has drifted, is deprecated or was refuted.

use std::collections::BTreeSet;

use super::claims::place_of;
use super::problem::{Problem, ProblemKind};
use crate::core::audit::audit_each;
use crate::core::audit::inputs::Inputs;
use crate::core::audit::totals::Filter;
use crate::core::base::error::Result;
use crate::core::base::progress::Unwatched;
use crate::core::base::scope::Scope;
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::lineage::query_lineage::QueryLineage;
use crate::core::lineage::query_notes::QueryNotes;
use crate::core::lineage::usage::ReadSet;
use crate::core::rules::finding::Finding;
use crate::core::rules::{
    Property, RuleFamily, claim_refuted, field_added, job_broken, snapshot_stale, view_broken,
};

fn casts_doubt(finding: &Finding) -> bool {
    let rule = finding.rule;
    let is_about_data = (rule.family == RuleFamily::Drift && *rule != field_added::RULE)
        || rule.is(Property::StopsQueries)
        || [&claim_refuted::RULE, &job_broken::RULE, &snapshot_stale::RULE].contains(&rule);
    // A broken view is told whatever the policy makes of it.
    is_about_data
        && *rule != view_broken::RULE
        && finding.waived.is_none()
        && finding.severity > Severity::Info
}

pub fn doubts(inputs: &Inputs<'_>, lineage: &QueryLineage, notes: &QueryNotes) -> Result<Vec<Problem>> {
    let (views, mut reads, mut problems) = (inputs.views(), ReadSet::default(), Vec::new());
    views.add_reads(lineage, &BTreeSet::new(), &mut reads)?;
    let tables = BTreeSet::from_iter(reads.subjects.iter().filter_map(Subject::table));
    let is_read = |subject: &Subject| match (subject.table(), subject.column()) {
        (None, _) => tables.iter().any(|id| Some(&id.database) == subject.database()),
        (Some(id), None) => tables.contains(&id),
        (Some(_), Some(_)) => reads.has_field(subject),
    };
    let first_place = notes.tables.values().min().copied().unwrap_or_default();
    let mut add = |kind: ProblemKind, subject: &Subject, message: String| {
        problems.push(kind.at(place_of(notes, subject).unwrap_or(first_place), Some(subject), message));
    };
    for id in &tables {
        let pair = inputs.pair(id)?;
        for (subject, claims) in pair.dataset().into_iter().flat_map(|it| it.meanings()) {
            if let Some(why) = claims.deprecated.as_ref().filter(|_| is_read(&subject)) {
                add(ProblemKind::Doubt, &subject, format!("{subject} is deprecated: {}", why.trim()));
            }
        }
        if let Some(fault) = inputs.view_state(&pair)?.as_ref().and_then(|state| state.faults.first()) {
            add(ProblemKind::Fails, &Subject::of_table(id), format!("the view {id} is broken: {fault}"));
        }
    }
    let scope = Scope::Tables(tables.clone());
    audit_each(&inputs.with_scope(&scope), &Filter::default(), &Unwatched, |finding| {
        if casts_doubt(&finding) && is_read(&finding.subject) {
            add(
                ProblemKind::Doubt,
                &finding.subject,
                format!("{} has {}: {}", finding.subject, finding.rule.id, finding.message),
            );
        }
    })?;
    Ok(problems)
}
