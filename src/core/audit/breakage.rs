//! What a drift breaks: the joins to and from its subject, the table's key, and the views that read it.

use super::inputs::{Inputs, LoadedTable, TablePair};
use crate::core::base::error::Result;
use crate::core::base::owner::Owner;
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::base::words::joined;
use crate::core::lineage::readers::{ReachedConsumer, ReachedView, Upheaval, ViewIndex};
use crate::core::lineage::views::Views;
use crate::core::model::ModelSource;
use crate::core::model::index::JoinEnd;
use crate::core::rules::evidence::{Evidence, Values};
use crate::core::rules::finding::{AffectedView, Anchor, Breakage, Finding, Reader};
use crate::core::rules::{Property, RuleFamily, dataset_unreadable, field_added, job_broken, view_broken};
use crate::core::schema::attribute::Attribute;

pub fn breakages(finding: &Finding, table: &LoadedTable, model: &dyn ModelSource) -> Vec<Breakage> {
    let is_harmless = !finding.affects_inside || finding.evidence().is_some_and(Evidence::is_widening);
    let Some(dataset) =
        table.own.dataset().filter(|_| finding.rule.family == RuleFamily::Drift && !is_harmless)
    else {
        return Vec::new();
    };
    let (subject, mut breaks) = (&finding.subject, Vec::new());
    let with_owner = |end: JoinEnd| JoinEnd {
        owner: end.owner.or_else(|| model.policy().owner_of(None, &end.subject).cloned()),
        ..end
    };
    for (_, meaning) in subject.column().into_iter().flat_map(|_| dataset.meanings_within(subject)) {
        if let Some(target) = &meaning.references {
            let target_type = table.target(target).and_then(TablePair::dataset);
            breaks.push(Breakage::JoinTo(with_owner(JoinEnd::new(target.clone(), target_type))));
        }
    }
    breaks.extend(
        model
            .index()
            .references_into(subject)
            .iter()
            .map(|it| Breakage::JoinFrom(with_owner(it.from.clone()))),
    );
    let key = &dataset.meaning.primary_key;
    if subject.column().is_some_and(|column| key.contains(column)) {
        breaks.push(Breakage::PrimaryKey(joined(key)));
    }
    breaks
}

/// Those who own a field inside the finding's subject, the other end of its reference, or a join that relies on it.
pub fn owners_in_doubt(finding: &Finding, table: &LoadedTable, model: &dyn ModelSource) -> Vec<Owner> {
    let (subject, policy, mut owners) = (&finding.subject, model.policy(), Vec::new());
    let Some(dataset) = table.own.dataset() else { return owners };
    let cannot_be_read = finding.rule.is(Property::StopsQueries);
    if finding.affects_inside || cannot_be_read {
        owners.extend(dataset.meanings_within(subject).into_iter().filter_map(|(_, it)| it.owner.clone()));
    }
    if finding.anchor == Anchor::Key(Attribute::References)
        && let Some(target) = dataset.meaning_at(subject).and_then(|it| it.references.as_ref())
    {
        owners.extend(policy.owner_of(table.target(target).and_then(TablePair::dataset), target).cloned());
    }
    if cannot_be_read || finding.refuted_claim() == Some(Attribute::PrimaryKey) {
        let referrers = model.index().references_into(subject).into_iter().map(|it| &it.from);
        owners.extend(
            referrers
                .filter_map(|end| end.owner.as_ref().or_else(|| policy.owner_of(None, &end.subject)))
                .cloned(),
        );
    }
    // A field may have an owner of its own, and the table's owner still answers for its shape.
    if finding.rule.family == RuleFamily::Drift && finding.severity == Severity::Error {
        owners.extend(policy.owner_of(Some(dataset), &dataset.subject()).cloned());
    }
    owners.retain(|owner| Some(owner) != finding.owner.as_ref());
    owners
}

/// Finding the views takes a pass over the catalog, which is made only once a finding needs it.
pub struct AffectedViews<'a> {
    views: Views<'a>,
    index: Option<ViewIndex<'a>>,
}

impl<'a> AffectedViews<'a> {
    pub fn new(views: Views<'a>) -> Self {
        Self { views, index: None }
    }

    /// Adds the views that the finding reaches to what it breaks.
    pub fn add_to(&mut self, finding: &mut Finding) -> Result<()> {
        let Some(upheaval) = upheaval(finding) else { return Ok(()) };
        let index = match &mut self.index {
            Some(index) => index,
            empty => empty.insert(ViewIndex::new(self.views)?),
        };
        for view in affected_views(index, &finding.subject, &upheaval)? {
            finding.context_mut().breaks.push(Breakage::View(view));
        }
        Ok(())
    }
}

pub fn affected_views(
    index: &ViewIndex<'_>,
    subject: &Subject,
    upheaval: &Upheaval,
) -> Result<Vec<AffectedView>> {
    let (reached, mut affected) = (index.reached_by(subject, upheaval)?, Vec::new());
    // Dashboards come first, since they are what people know, and a long list is cut short.
    if matches!(upheaval, Upheaval::Changed | Upheaval::Broken) || !reached.is_empty() {
        for ReachedConsumer { job, reads, depth } in index.consumers_of(subject, &reached)? {
            let name = job.edges.job.to_string();
            let reader = if job.edges.is_exposure { Reader::Exposure(name) } else { Reader::Job(name) };
            if depth > 1 || matches!(upheaval, Upheaval::Changed | Upheaval::Broken) {
                affected.push(AffectedView {
                    reader,
                    owner: job.edges.owner.clone(),
                    through: (depth > 1).then_some(reads),
                });
            }
        }
    }
    for ReachedView { view, through, .. } in
        reached.into_iter().filter(|it| !index.views.model.excludes(&it.view.id))
    {
        let reader =
            if view.is_built() { Reader::Table(view.id.clone()) } else { Reader::View(view.id.clone()) };
        affected.push(AffectedView { reader, owner: index.views.owner_of(&view.subject())?, through });
    }
    Ok(affected)
}

/// Says of each drift that can break a query how many have read its subject lately, and how many of those have failed
/// since it was last clean. The findings must be dated.
pub fn add_usage(inputs: &Inputs<'_>, findings: &mut [Finding]) -> Result<()> {
    for finding in findings {
        if finding.rule.family == RuleFamily::Drift && matches!(upheaval(finding), Some(Upheaval::Changed)) {
            let Some(log) = inputs.tables.usage(inputs.now, inputs.model.policy().max_lineage_age)? else {
                break;
            };
            let since = finding.context().since.as_ref().and_then(|it| it.last_clean.or(it.first_seen));
            finding.context_mut().usage = Some(log.of(&finding.subject, since));
        }
    }
    Ok(())
}

fn upheaval(finding: &Finding) -> Option<Upheaval> {
    let cannot_be_read =
        [&view_broken::RULE, &job_broken::RULE, &dataset_unreadable::RULE].contains(&finding.rule);
    match finding.evidence() {
        _ if finding.rule.family != RuleFamily::Drift && !cannot_be_read => None,
        Some(types @ Evidence::Types(Values { governed: Some(narrow), .. })) if types.is_widening() => {
            Some(Upheaval::Widened(narrow.clone()))
        }
        _ if *finding.rule == field_added::RULE => Some(Upheaval::Added),
        _ if *finding.rule == job_broken::RULE => Some(Upheaval::Broken),
        _ if *finding.rule == view_broken::RULE && finding.severity == Severity::Error => {
            Some(Upheaval::Broken)
        }
        _ => (finding.affects_inside || finding.severity == Severity::Error).then_some(Upheaval::Changed),
    }
}
