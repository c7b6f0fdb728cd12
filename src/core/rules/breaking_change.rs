use super::checks::rule;
use super::finding::Finding;
use super::input::ProposalInput;
use crate::core::schema::diff::Change;

rule!("breaking-change", Review, Warning, checks: [Proposal(check)]);

fn check(input: &ProposalInput<'_>) -> Vec<Finding> {
    let finding = |change: &Change| {
        let mut finding = RULE.finding(change.subject.clone(), change.describe(&input.policy.sensitivities));
        finding.context_mut().impact = Some(change.impact);
        finding.about(change.flat())
    };
    input.changes.iter().filter(|change| change.is_breaking()).map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn removing_a_column_is_breaking_and_adding_one_is_not() {
        let finding = RULE.on_proposal(dataset("a int, b int"), dataset("a int")).assert_one(
            Warning,
            "db.t.b",
            "removed (int)",
        );
        assert!(finding.context().impact.is_some());
        RULE.on_proposal(dataset("a int"), dataset("a int, b int")).assert_none();
    }

    #[test]
    fn narrowing_a_type_is_breaking_and_widening_it_is_not() {
        RULE.on_proposal(dataset("a bigint"), dataset("a int")).assert_one(
            Warning,
            "db.t.a",
            "retyped from bigint to int",
        );
        RULE.on_proposal(dataset("a int"), dataset("a bigint")).assert_none();
    }
}
