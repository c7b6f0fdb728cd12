//! `sources` and `environments` in `purport.yaml`.

use itertools::Itertools;
use serde::Deserialize;

use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, Text};
use crate::core::model::database_map::{DatabaseMap, empty_side};
use crate::core::model::environment::Environment;
use crate::core::model::policy::Policy;
use crate::core::model::source::Source;
use crate::yaml::read::values::{OrderedMap, Scalar, non_blank};
use crate::yaml::syntax::parse::parse_root;

type Pairs = Option<OrderedMap<Text, Scalar<Text>>>;

fn pairs(pairs: Pairs) -> impl Iterator<Item = (Text, Text)> {
    pairs.into_iter().flat_map(|it| it.0).map(|(there, model)| (there, model.0))
}

fn database_map(names: Pairs) -> DatabaseMap {
    let lower = |name: Text| Text::from(Name::lower(&name).as_str());
    DatabaseMap(pairs(names).map(|(there, model)| (lower(there), lower(model))).collect())
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "`databases` or `profile`")]
pub struct SourceEntry {
    databases: Pairs,
    profile: Option<Scalar<Text>>,
}

impl From<SourceEntry> for Source {
    fn from(entry: SourceEntry) -> Self {
        Self { databases: database_map(entry.databases), profile: non_blank(entry.profile) }
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "`catalog_branch`, `databases` or `locations`")]
pub struct EnvironmentEntry {
    catalog_branch: Option<String>,
    databases: Pairs,
    locations: Pairs,
}

impl EnvironmentEntry {
    pub fn named(self, name: Text, usual_branch: &str) -> Environment {
        Environment {
            catalog_branch: self.catalog_branch.unwrap_or_else(|| format!("{usual_branch}-{name}")),
            databases: database_map(self.databases),
            locations: pairs(self.locations).collect(),
            name,
        }
    }
}

pub fn require_valid_catalogs(file: &str, text: &str, policy: &Policy) -> Result<()> {
    let refuse = |kind: &str, name: &str, (cause, next_step): (String, &str)| {
        let root = parse_root(text).ok().flatten();
        let line = root.and_then(|root| Some(root.entry(&format!("{kind}s"))?.value.entry(name)?.key.line));
        Err(Error::new(cause).at(format!("{file}:{}: the {kind} {name}", line.unwrap_or(1))).next(next_step))
    };
    for environment in &policy.environments {
        if let Some(fault) = fault_in(environment, policy) {
            return refuse("environment", &environment.name, fault);
        }
    }
    for (label, source) in &policy.sources {
        if let Some(fault) = source.databases.fault() {
            return refuse("source", &label.0, fault);
        }
    }
    match policy.sources.keys().duplicates_by(|label| label.suffix()).next() {
        Some(label) => refuse(
            "source",
            &label.0,
            ("another source has almost the same label".into(), "keep one of the two"),
        ),
        None => Ok(()),
    }
}

/// What is wrong with one of the policy's environments, and the next step.
fn fault_in(environment: &Environment, policy: &Policy) -> Option<(String, &'static str)> {
    let branch = &environment.catalog_branch;
    let branches = policy
        .environments
        .iter()
        .map(|it| &it.catalog_branch)
        .chain([&policy.catalog_branch, &policy.governed_branch]);
    if branches.filter(|other| *other == branch).count() > 1 {
        return Some((
            format!("the branch {branch} has another use too"),
            "give the environment a `catalog_branch` of its own",
        ));
    }
    environment.databases.fault().or_else(|| empty_side(&environment.locations))
}
