//! `waive`.

use crate::app::context::Context;
use crate::app::edits::EditLock;
use crate::app::load::audit_data::{AuditData, Selection, require_matches};
use crate::app::load::stored_model::StoredModel;
use crate::app::load::workspace::Workspace;
use crate::core::audit::result::FindingLimits;
use crate::core::audit::totals::Filter;
use crate::core::audit::{audit_lake, check_model};
use crate::core::base::error::{Error, Result};
use crate::core::base::progress::Progress;
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::severity::Severity;
use crate::core::base::words::{count, grouped, shell_word};
use crate::core::model::ModelSource;
use crate::core::model::edit::{ModelEditor, WaiverTerms};
use crate::core::model::waiver::Waiver;
use crate::core::outcome::Waived;
use crate::core::rules::finding::{Anchor, Finding};
use crate::core::rules::{
    Property, Rule, RuleFamily, dataset_removed, field_added, field_removed, field_renamed, field_type_drift,
};

/// Nobody can review more, and the file would soon be too large to read.
const MOST_WAIVERS: usize = 40_000;

fn load_work_tree<'w>(workspace: &'w Workspace<'_>, scope: Scope) -> Result<AuditData<'w>> {
    let files = workspace.models().in_work_tree()?;
    AuditData::load_from(workspace, files, &Selection { scope, ..Selection::default() })
}

fn findings_where(
    data: &AuditData<'_>,
    console: &dyn Progress,
    wanted: impl Fn(&Finding) -> bool,
) -> Result<Vec<Finding>> {
    Ok(audit_lake(&data.inputs(), &Filter::default(), FindingLimits::NONE, console, wanted)?.findings)
}

/// Covers the finding's evidence as it is now, and no other.
fn waiver_of(finding: &Finding, terms: &WaiverTerms) -> Waiver {
    terms.waiver(finding.rule.id, Selector::literal(&finding.subject), finding.value_to_pin())
}

fn require_open(context: &Context<'_>, terms: &WaiverTerms) -> Result<()> {
    match terms.until.filter(|until| *until < context.now().date_naive()) {
        Some(until) => {
            Err(Error::new(format!("--until {until} has passed, so the waiver would cover nothing"))
                .next("give today's date or a later one"))
        }
        None => Ok(()),
    }
}

/// A glob is written as it is. Anything else becomes one waiver per finding, with its evidence.
pub fn waive(
    workspace: &Workspace<'_>,
    rule: &'static Rule,
    subject: &Selector,
    terms: &WaiverTerms,
    dry_run: bool,
) -> Result<Waived> {
    require_open(&workspace.context, terms)?;
    if !rule.can_be_waived() {
        let way_out = if rule.family == RuleFamily::Review {
            "set it to `off` under `rules` in purport.yaml"
        } else {
            "`purport waive --prune` removes such waivers"
        };
        return Err(Error::new(format!("{} cannot be waived", rule.id)).next(way_out));
    }
    let (models, console) = (workspace.models(), workspace.context.console);
    let lock = EditLock::take(&models, dry_run)?;
    let is_meant = |finding: &Finding| finding.rule == rule && subject.covers(&finding.subject);
    let (model, mut findings) = if rule.family == RuleFamily::Model {
        let model = models.load_for_editing()?;
        let findings = check_model(&model, models.context.now(), FindingLimits::NONE, console)?.findings;
        (model, findings.into_iter().filter(is_meant).collect())
    } else {
        let data = load_work_tree(workspace, Scope::default())?;
        let findings = findings_where(&data, console, is_meant)?;
        (data.model, findings)
    };
    let is_glob = subject.exact().is_none();
    if findings.iter().any(|finding| subject.matches(&finding.subject)) {
        findings.retain(|finding| subject.matches(&finding.subject));
    }
    let waivers: Vec<_> = match findings.first() {
        None if terms.until.is_some() => {
            require_waivable_ahead(workspace, rule, subject)?;
            vec![terms.waiver(rule.id, subject.clone(), None)]
        }
        None => {
            return Err(Error::new(format!(
                "there is no {} finding for {subject}, so the waiver would be unused",
                rule.id
            ))
            .next(format!(
                "add --until DATE to waive it ahead of a change; `purport audit --verbose {}` shows what there is now",
                shell_word(&subject.to_string())
            )));
        }
        Some(first) if is_glob && subject.matches(&first.subject) => {
            vec![terms.waiver(rule.id, subject.clone(), None)]
        }
        Some(_) => findings.iter().map(|finding| waiver_of(finding, terms)).collect(),
    };
    add_waivers(&lock, model, waivers)
}

/// Waives every error and warning there is now, so that only new ones count.
pub fn waive_baseline(
    workspace: &Workspace<'_>,
    scope: Scope,
    terms: &WaiverTerms,
    dry_run: bool,
) -> Result<Waived> {
    require_open(&workspace.context, terms)?;
    let lock = EditLock::take(&workspace.models(), dry_run)?;
    let data = load_work_tree(workspace, scope)?;
    let findings = findings_where(&data, workspace.context.console, |finding| {
        finding.waived.is_none() && finding.severity > Severity::Info && finding.rule.can_be_waived()
    })?;
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error).count();
    if errors > 0 && terms.until.is_none() {
        return Err(Error::new(format!("the baseline would waive {} for good", count(errors, "error")))
            .next("say until when with --until DATE, or mend the errors first"));
    }
    let added = findings.into_iter().map(|finding| waiver_of(&finding, terms)).collect();
    add_waivers(&lock, data.model, added)
}

fn add_waivers(lock: &EditLock<'_>, model: StoredModel<'_>, added: Vec<Waiver>) -> Result<Waived> {
    let (files, model) = model.into_parts();
    let mut editor = ModelEditor::new(model);
    let replaced = editor.waive(&added);
    let waivers = editor.model.waivers.all().len();
    if waivers > MOST_WAIVERS {
        return Err(Error::new(format!(
            "that would make {}, past the limit of {}",
            count(waivers, "waiver"),
            grouped(MOST_WAIVERS)
        ))
        .next("waive a rule's findings with one glob, or lower its severity in purport.yaml"));
    }
    Ok(Waived { edits: lock.apply(&editor, &files)?, added, replaced, removed: Vec::new() })
}

pub fn prune_waivers(workspace: &Workspace<'_>, dry_run: bool) -> Result<Waived> {
    workspace.require_own_catalog("waive --prune")?;
    let lock = EditLock::take(&workspace.models(), dry_run)?;
    let mut data = load_work_tree(workspace, Scope::default())?;
    // Pruning works even where the team has turned off the rules that point at such waivers.
    let mut policy = data.model.policy().clone();
    let mut overrides = policy.overrides.to_vec();
    for severities in overrides.iter_mut().map(|entry| &mut entry.rules).chain([&mut policy.rules]) {
        severities.retain(|id, _| !id.parse().is_ok_and(|rule: &Rule| rule.is(Property::AboutWaiver)));
    }
    policy.overrides = overrides.into_iter().collect();
    data.model.set_policy(policy);
    let place =
        |finding: &Finding| if let Anchor::Waiver(place) = finding.anchor { Some(place) } else { None };
    let findings = findings_where(&data, workspace.context.console, |finding| place(finding).is_some())?;
    let (files, model) = data.model.into_parts();
    let mut editor = ModelEditor::new(model);
    // A waiver with a date stays until then, since the value that it was written for may come back.
    let (waivers, today) = (editor.model.waivers.all(), workspace.context.now().date_naive());
    let is_due = |place: &usize| waivers[*place].until.is_none() || waivers[*place].is_expired(today);
    let places = findings.iter().filter_map(place).filter(is_due).collect();
    let removed = editor.unwaive(&places);
    Ok(Waived { removed, edits: lock.apply(&editor, &files)?, ..Waived::default() })
}

/// With no finding to confirm it, a mistyped subject would go unnoticed until the waiver is needed.
fn require_waivable_ahead(workspace: &Workspace<'_>, rule: &Rule, subject: &Selector) -> Result<()> {
    let of_fields = [&field_type_drift::RULE, &field_removed::RULE, &field_renamed::RULE, &field_added::RULE];
    if of_fields.contains(&rule) && subject.exact().is_some_and(|it| it.column().is_none()) {
        let glob = shell_word(&format!("{subject}.*"));
        return Err(Error::new(format!("{} is about fields, and {subject} is not one", rule.id))
            .next(format!("name the field, or waive it for all of them with {glob}")));
    }
    let Err(unknown) = require_matches(workspace, &Scope::from(subject.clone())) else { return Ok(()) };
    // These rules fire on something that is new in the model or in the catalog.
    if ![&field_added::RULE, &field_removed::RULE, &dataset_removed::RULE].contains(&rule) {
        return Err(unknown);
    }
    workspace.context.console.warn(&format!("{unknown}, so check its spelling"));
    Ok(())
}
