use super::checks::rule;
use super::evidence::Evidence;
use super::finding::{Anchor, Finding};
use crate::core::base::name::Name;
use crate::core::base::subject::{Step, Subject};
use crate::core::base::words::grouped;
use crate::core::coverage::Coverage;
use crate::core::model::policy::Policy;

rule!("coverage-below-minimum", Meaning, Error, checks: [Coverage(check)]);

fn check(coverage: &Coverage, policy: &Policy) -> Vec<Finding> {
    let shortfalls = policy.min_coverage.iter().filter_map(|(measure, minimum)| {
        let share = coverage.share(*measure);
        let is_short = ((share.part * 100) as f64) < minimum * share.total as f64;
        // Rounded down, so that a shortfall never reads as the minimum itself.
        let percent = (share.part * 1000).checked_div(share.total).filter(|_| is_short)? as f64 / 10.0;
        let (level, quality) = (measure.0.word(), measure.1.word());
        let subject = Subject::from_steps([level, quality].map(|key| Step::Member(Name::new(key))).into());
        let (part, total, level) = (grouped(share.part), grouped(share.total), level.replace('_', " "));
        let finding = RULE
            .finding(subject, format!("{part} of {total} {level} are {quality}; the minimum is {minimum}%"));
        Some(finding.with_evidence(Evidence::figures(format!("{minimum}%"), format!("{percent}%"))))
    });
    shortfalls.map(|finding| finding.outside_lake().anchored(Anchor::Policy("min_coverage"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::coverage::Counts;
    use crate::core::model::measure::{Level, Measure, Quality};
    use crate::core::rules::testing::*;

    fn with_minimum(minimum: f64, defined: usize, total: usize) -> Findings {
        let coverage = Coverage {
            fields: Counts { total, governed: total, defined, labelled: 0 },
            ..Coverage::default()
        };
        let min_coverage = vec![(Measure(Level::Fields, Quality::Defined), minimum)];
        RULE.on_coverage(&coverage, &Policy { min_coverage, ..Policy::default() })
    }

    #[test]
    fn a_shortfall_is_an_error_and_its_percentage_is_rounded_down() {
        with_minimum(66.7, 2, 3)
            .assert_one(Error, "fields.defined", "2 of 3 fields are defined")
            .assert_values(Some("66.7%"), Some("66.6%"));
    }

    #[test]
    fn exactly_the_minimum_is_enough() {
        with_minimum(50.0, 1, 2).assert_none();
    }

    #[test]
    fn an_empty_catalog_falls_short_of_nothing() {
        with_minimum(100.0, 0, 0).assert_none();
    }
}
