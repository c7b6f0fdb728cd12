//! The answers of the MCP server: compact JSON that an agent can afford to read.

mod describe;
mod page;

use serde::Serialize;
use serde_json::{Value, json};

pub use self::describe::{describe, describe_database};
pub use self::page::Answer;
use super::json::ask::{HitObject, ProblemObject};
use super::json::lineage::ImpactResult;
use super::wording;
use crate::core::history::{Caveat, Event};
use crate::core::lineage::impact::Dependents;
use crate::core::lineage::views::Link;
use crate::core::model::policy::Policy;
use crate::core::outcome::Audited;
use crate::core::query_check::QueryCheck;
use crate::core::search::Found;

fn value(object: impl Serialize) -> Value {
    serde_json::to_value(object).unwrap_or_default()
}

pub fn found(found: &Found) -> Answer {
    let head = json!({"caution": found.is_partial.then_some("No result has all of the words.")});
    let answer = Answer::new(head).list("results", found.hits.iter().map(|hit| value(HitObject::of(hit))));
    Answer { not_listed: found.more, ..answer }
}

pub fn checked_sql(check: &QueryCheck) -> Answer {
    Answer::new(json!({"fails": check.fails()}))
        .list("problems", check.problems.iter().map(|it| value(ProblemObject::of(it))))
        .list("reads", check.reads.iter().map(|it| json!(it.to_string())))
}

pub fn findings(audited: &Audited) -> Answer {
    let head = json!({
        "summary": wording::totals(&audited.result.summary),
        "as_of": audited.catalog.as_ref().and_then(|it| it.observed_at()),
    });
    Answer::new(head).list("findings", audited.result.findings.iter().map(describe::finding))
}

pub fn lineage(upstream: &[Link], dependents: &Dependents) -> Answer {
    let mut impact = value(ImpactResult::of(dependents));
    let mut items = |key: &str| impact[key].take().as_array_mut().map(std::mem::take).unwrap_or_default();
    let (downstream, unknown) = (items("affected"), items("unknown"));
    let link = |it: &Link| json!({"from": it.from.to_string(), "to": it.to.to_string(), "derivation": it.derivation.map(|how| how.word())});
    Answer::new(impact)
        .list("upstream", upstream.iter().map(link))
        .list("downstream", downstream)
        .list("unknown", unknown)
}

pub fn history(events: &[Event], caveats: &[Caveat], policy: &Policy) -> Answer {
    let mut changes = Vec::new();
    for event in events {
        let of_tables =
            event.changes.iter().map(|it| (it.subject.to_string(), it.describe(&policy.sensitivities)));
        for (subject, change) in
            of_tables.chain(event.policy_changes.iter().map(|it| (it.key.to_owned(), it.describe())))
        {
            changes.push(json!({"at": event.at, "in": event.source.word(), "author": event.author, "subject": subject, "change": change}));
        }
    }
    Answer::new(json!({"caveats": Vec::from_iter(caveats.iter().map(ToString::to_string))}))
        .list("changes", changes)
}
