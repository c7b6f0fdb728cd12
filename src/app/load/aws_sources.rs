//! Reaches each source through the AWS CLI, and lists its databases.

use std::collections::HashSet;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::snapshots::Snapshots;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, Text};
use crate::core::model::source::{Label, account_of, other_owner};
use crate::programs::aws::{Aws, CALLS_AT_ONCE, Call, configured_region};
use crate::programs::several_at_once;

/// What to ask AWS for.
#[derive(Debug, Clone, Default)]
pub struct AwsOptions {
    /// Only this source. If `sources` lacks it, it is the label of the current account and region.
    pub source: Option<Label>,
    /// Each as `NAME`, `CATALOG_ID:NAME` or `LABEL:NAME`.
    pub skipped_databases: Vec<String>,
    /// The ids of more catalogs than each account's own.
    pub catalogs: Vec<String>,
    /// Also the databases that other accounts share.
    pub shared_databases: bool,
    /// Tables per call.
    pub max_items: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct GlueDatabase {
    #[serde(alias = "DatabaseName")]
    pub name: String,
    /// `None` in the account's own catalog.
    pub catalog_id: Option<String>,
}

impl GlueDatabase {
    /// What names it in a call to Glue.
    pub fn input(&self) -> Value {
        let mut input = json!({"DatabaseName": self.name});
        if let Some(id) = &self.catalog_id {
            input["CatalogId"] = json!(id);
        }
        input
    }
}

pub struct AwsSource {
    pub label: Label,
    pub aws: Aws,
    pub databases: Vec<GlueDatabase>,
    pub skipped: Vec<GlueDatabase>,
}

/// A source that is yet to be reached. With no label, it is the current account and region.
struct Wanted {
    label: Option<Label>,
    /// `sources` has it, so its label says where it must be.
    is_listed: bool,
    aws: Aws,
    catalogs: Vec<String>,
}

/// The sources that answered, and the errors of the others.
pub fn reach_sources(
    snapshots: &Snapshots<'_>,
    options: &AwsOptions,
) -> Result<(Vec<AwsSource>, Vec<Error>)> {
    let (wanted, console) = (wanted_sources(snapshots, options)?, snapshots.context.console);
    console.stage("Listing databases", Some(wanted.len()));
    let (mut reached, mut failures) = (Vec::new(), Vec::new());
    let sources = &snapshots.policy.sources;
    let is_anothers = |viewer: &Label, id: &str| other_owner(sources, viewer, id).is_some();
    several_at_once(
        &wanted,
        CALLS_AT_ONCE,
        |it| reach(it, options, &is_anothers),
        |wanted, result| {
            console.step();
            match (result, &wanted.label) {
                (Ok(source), _) => reached.push(source),
                (Err(error), Some(label)) if wanted.is_listed => failures.push(error.at(label)),
                (Err(error), _) => failures.push(error),
            }
        },
    );
    reached.sort_by(|a: &AwsSource, b| a.label.cmp(&b.label));
    Ok((reached, failures))
}

fn wanted_sources(snapshots: &Snapshots<'_>, options: &AwsOptions) -> Result<Vec<Wanted>> {
    let (variable, sources) = (snapshots.context.variable, &snapshots.policy.sources);
    let set_region = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"));
    let client = |label: Option<&Label>, profile: Option<Text>| {
        let region = match label.and_then(Label::region).map(str::to_owned).or_else(|| set_region.clone()) {
            Some(region) => region,
            None => configured_region(profile.as_ref())?.ok_or_else(|| {
                Error::new("no AWS region is set")
                    .next("set AWS_REGION, or run `aws configure`; in CI, set PURPORT_AWS_REGION")
            })?,
        };
        Ok::<_, Error>(Aws { profile, region })
    };
    // An environment is a copy of the lake, which the sources' accounts and profiles do not lead to.
    let is_production = snapshots.policy.environment_on(snapshots.branch_name).is_none();
    let mut wanted = Vec::new();
    for (label, source) in sources.iter().filter(|_| is_production) {
        if options.source.as_ref().is_none_or(|only| only == label) {
            let aws = client(Some(label), source.profile.clone())?;
            wanted.push(Wanted { label: Some(label.clone()), is_listed: true, aws, catalogs: Vec::new() });
        }
    }
    if wanted.is_empty() {
        let aws = client(None, None)?;
        wanted.push(Wanted { label: options.source.clone(), is_listed: false, aws, catalogs: Vec::new() });
    }
    for id in &options.catalogs {
        // A catalog id has no region, so it is that of the job. Its own account is asked for it, if that is a source.
        let fit = |it: &Wanted| {
            let is_its_account = it.label.as_ref().and_then(Label::account) == Some(account_of(id));
            (Some(&it.aws.region) == set_region.as_ref(), is_its_account)
        };
        if let Some(best) = wanted.iter_mut().rev().max_by_key(|it| fit(it)) {
            best.catalogs.push(id.clone());
        }
    }
    Ok(wanted)
}

fn reach(
    wanted: &Wanted,
    options: &AwsOptions,
    is_anothers: &(dyn Fn(&Label, &str) -> bool + Sync),
) -> Result<AwsSource> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Identity {
        account: String,
    }
    let aws = &wanted.aws;
    let Identity { account } = aws.json(&Call { words: &["sts", "get-caller-identity"], input: None })?;
    let label = wanted.label.clone().unwrap_or_else(|| Label::of(&account, &aws.region));
    if wanted.is_listed && label.account().is_some_and(|expected| expected != account) {
        let who =
            aws.profile.as_ref().map_or("the current sign-in".to_owned(), |it| format!("the profile {it}"));
        return Err(Error::new(format!("{who} leads to the account {account}"))
            .next("give this source the `profile` of its own account, under `sources` in purport.yaml"));
    }
    let mut databases = list_databases(wanted, options.shared_databases)?;
    databases.retain(|it| !it.catalog_id.as_ref().is_some_and(|id| is_anothers(&label, id)));
    if databases.is_empty() {
        return Err(Error::new(format!("the account {account} shows no database in {}", aws.region))
            .next("check the region, and the role's permissions in IAM and Lake Formation"));
    }
    let is_skipped = |database: &GlueDatabase| {
        let (name, catalog) = (&database.name, database.catalog_id.as_ref().unwrap_or(&account));
        let names = [name.clone(), format!("{catalog}:{name}"), format!("{label}:{name}")];
        options
            .skipped_databases
            .iter()
            .any(|skipped| names.iter().any(|it| it.eq_ignore_ascii_case(skipped)))
    };
    let (mut skipped, databases): (Vec<_>, Vec<_>) = databases.into_iter().partition(is_skipped);
    if let Some(twice) = databases.iter().map(|it| Name::new(&it.name)).duplicates().next() {
        return Err(Error::new(format!("two catalogs have a database {twice}"))
            .next("add CATALOG_ID:NAME to PURPORT_SKIP_DATABASES"));
    }
    let exported: HashSet<_> = databases.iter().map(|it| Name::new(&it.name)).collect();
    skipped.retain(|it| !exported.contains(&Name::new(&it.name)));
    Ok(AwsSource { label, aws: aws.clone(), databases, skipped })
}

fn list_databases(wanted: &Wanted, with_shared: bool) -> Result<Vec<GlueDatabase>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Listed {
        #[serde(flatten)]
        database: GlueDatabase,
        target_database: Option<GlueDatabase>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Listing {
        database_list: Vec<Listed>,
    }
    let list = |flags: &[&str]| {
        let words = [&["glue", "get-databases"], flags].concat();
        let listing = wanted.aws.json::<Listing>(&Call { words: &words, input: None });
        listing.map(|it| it.database_list).map_err(|error| error.next("allow the role glue:GetDatabases"))
    };
    let own = list(&[])?;
    let in_catalog = |it: &Listed, id: Option<&String>| GlueDatabase {
        name: it.database.name.clone(),
        catalog_id: id.cloned(),
    };
    let mut databases = Vec::from_iter(own.iter().map(|it| in_catalog(it, None)));
    for id in &wanted.catalogs {
        databases.extend(list(&["--catalog-id", id])?.iter().map(|it| in_catalog(it, Some(id))));
    }
    if with_shared {
        // One that has a link here is exported through the link.
        let linked: HashSet<_> = own.iter().filter_map(|it| it.target_database.as_ref()).collect();
        let shared = list(&["--resource-share-type", "FOREIGN"])?.into_iter().map(|it| it.database);
        databases.extend(shared.filter(|it| !linked.contains(it)));
    }
    Ok(databases.into_iter().unique().collect())
}
