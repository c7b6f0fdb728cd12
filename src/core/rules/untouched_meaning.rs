use std::collections::HashSet;

use super::checks::rule;
use super::finding::Finding;
use super::input::ProposalInput;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::diff::{Change, Difference};

rule!("untouched-meaning", Review, Warning, checks: [Proposal(check)]);

fn check(input: &ProposalInput<'_>) -> Vec<Finding> {
    let edited: HashSet<_> = input
        .changes
        .iter()
        .filter(|change| edits_meaning(change))
        .map(|change| change.subject.steps())
        .collect();
    let mut findings = Vec::new();
    for Change { subject, what, .. } in input.changes {
        let Some(dataset) = input.base.dataset_at(subject) else { continue };
        if matches!(what, Difference::Retyped { .. })
            && dataset.enclosing_fields(subject).any(|meaning| !meaning.is_empty())
            && !(1..=subject.steps().len()).any(|end| edited.contains(&subject.steps()[..end]))
        {
            let message = "it was retyped, and nobody touched the meaning: does it still hold?";
            findings.push(RULE.finding(subject.clone(), message));
        }
    }
    findings
}

/// Setting `unconfirmed` does not count: the tool does that, to say that nobody has looked.
fn edits_meaning(change: &Change) -> bool {
    match &change.what {
        Difference::Set { attribute: Attribute::Unconfirmed, after, .. } => after.is_left_out(),
        Difference::Set { attribute, .. } => !attribute.is_carried() && change.subject.column().is_some(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;
    use crate::core::schema::dataset::Dataset;

    fn defined(column: &str, text: &str) -> Dataset {
        dataset(column).claiming("a", |it| it.definition = Some(text.into()))
    }

    #[test]
    fn retyping_a_field_is_a_warning_unless_its_meaning_is_edited_too() {
        RULE.on_proposal(defined("a int", "Cents"), defined("a double", "Cents")).assert_one(
            Warning,
            "db.t.a",
            "nobody touched the meaning",
        );
        RULE.on_proposal(defined("a int", "Cents"), defined("a double", "Euros")).assert_none();
    }

    #[test]
    fn marking_it_unconfirmed_is_no_edit() {
        let marked = defined("a double", "Cents").claiming("a", |it| it.unconfirmed = Some("retyped".into()));
        RULE.on_proposal(defined("a int", "Cents"), marked).assert_one(
            Warning,
            "db.t.a",
            "nobody touched the meaning",
        );
    }

    #[test]
    fn a_field_without_a_meaning_may_be_retyped() {
        RULE.on_proposal(dataset("a int"), dataset("a double")).assert_none();
    }
}
