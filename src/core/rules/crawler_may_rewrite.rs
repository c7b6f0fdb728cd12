use super::checks::rule;
use super::finding::Finding;
use super::input::CrawlerInput;
use crate::core::base::subject::Subject;
use crate::core::base::words::{count, some_of};

rule!("crawler-may-rewrite", Catalog, Info, checks: [Crawler(check)]);

fn check(input: &CrawlerInput<'_>) -> Option<Finding> {
    let first = input.governed.first().filter(|_| input.crawler.may_rewrite())?;
    let message = format!(
        "the crawler {} may retype or drop the columns of {}: {}",
        input.name,
        count(input.governed.len(), "governed table"),
        some_of(input.governed, 5)
    );
    let hint = format!("to make it leave tables alone, run `{}`", input.crawler.command_to_stop(input.name));
    Some(RULE.finding(Subject::of_database(&first.database), message).about(input.name).hint(Some(hint)))
}
