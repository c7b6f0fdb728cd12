use super::checks::rule;
use super::finding::{Finding, Place};
use crate::core::base::name::Name;
use crate::core::base::subject::Subject;
use crate::core::model::policy_diff::PolicyChange;

rule!("policy-change", Review, Warning, checks: [PolicyChange(check)]);

fn check(change: &PolicyChange) -> Finding {
    let message = format!("this proposal changes the rules that judge it: it {}", change.describe());
    let mut finding = RULE
        .finding(Subject::of_database(&Name::new(change.key)), message)
        .outside_lake()
        .about((change.is_added, &change.setting));
    // A setting that was removed has no line of its own.
    finding.place = Some(Place { file: change.file().to_owned(), line: 1 });
    finding
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::rules::testing::*;

    #[test]
    fn a_new_setting_is_a_warning_in_the_policy_file() {
        let finding = RULE.on_policy_change("exclude", true, "excludes db.*").assert_one(
            Warning,
            "exclude",
            "it now excludes db.*",
        );
        assert_eq!(finding.place.unwrap().file, "purport.yaml");
    }

    #[test]
    fn a_dropped_waiver_is_a_warning_in_the_waivers_file() {
        let finding = RULE.on_policy_change("waivers", false, "waives x").assert_one(
            Warning,
            "waivers",
            "it no longer waives x",
        );
        assert!(finding.place.unwrap().file.ends_with("waivers.yaml"));
    }
}
