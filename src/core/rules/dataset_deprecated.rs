use super::TableCase;
use super::rule::rule;
use crate::core::diff::Difference;
use crate::core::finding::Finding;

rule!("dataset-deprecated", Drift, Error, Text, Table(check));

fn check(case: &TableCase<'_>) -> Vec<Finding> {
    case.each_change(|change| {
        let message = "a crawler marked the table DEPRECATED_BY_CRAWLER: its data is gone";
        (change.what == Difference::CrawlerMark(true))
            .then(|| RULE.finding(case.subject(), message).engulfing())
    })
}
