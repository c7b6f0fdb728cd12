//! `purport.yaml`.

use serde::Deserialize;

use super::catalogs::{EnvironmentEntry, SourceEntry, require_valid_catalogs};
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, Text};
use crate::core::base::owner::Owner;
use crate::core::base::selector::Selector;
use crate::core::base::severity::Severity;
use crate::core::base::time::Age;
use crate::core::base::words::{did_you_mean, some_of};
use crate::core::model::defaults;
use crate::core::model::measure::{Level, Measure, Quality};
use crate::core::model::policy::{NEWEST_FORMAT, Override, Policy, Severities};
use crate::core::model::source::Label;
use crate::core::rules::Rule;
use crate::core::schema::table::ParameterLists;
use crate::yaml::read::load;
use crate::yaml::read::values::{FromScalar, OrderedMap, Scalar, non_blank, optional, optional_list};
use crate::yaml::syntax::parse::parse_root;

type Rules = Option<OrderedMap<&'static Rule, Scalar<Option<Severity>>>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "lines of the form `key: value`")]
struct PolicyFile {
    #[serde(rename = "format")]
    _format: serde::de::IgnoredAny,
    governed_branch: Option<String>,
    catalog_branch: Option<String>,
    catalog_names: Option<Vec<Scalar<Name>>>,
    exclude: Option<Vec<Scalar<Exclusion>>>,
    owners: Option<Vec<Scalar<Text>>>,
    sensitivities: Option<Vec<Scalar<Text>>>,
    personal_from: Option<Scalar<Text>>,
    defaults: Option<Vec<DefaultsEntry>>,
    max_snapshot_age: Option<Scalar<Age>>,
    max_evidence_age: Option<Scalar<Age>>,
    max_lineage_age: Option<Scalar<Age>>,
    volatile_parameters: Option<Vec<Scalar<Text>>>,
    read_parameters: Option<Vec<Scalar<Pattern>>>,
    min_coverage: Option<Minimums>,
    rules: Rules,
    overrides: Option<Vec<OverrideEntry>>,
    contacts: Option<OrderedMap<Text, Scalar<Contact>>>,
    environments: Option<OrderedMap<Text, Option<EnvironmentEntry>>>,
    sources: Option<OrderedMap<Text, Option<SourceEntry>>>,
}

struct Contact(Text);

impl FromScalar for Contact {
    const EXPECTED: &'static str = "a name on the git host, in quotes, such as \"@example/shop\"";

    fn read(text: &str) -> Result<Self, String> {
        let is_name = |word: &str| {
            word.contains('@')
                && !word.ends_with('@')
                && word.chars().all(|c| c.is_alphanumeric() || "@/._+-".contains(c))
        };
        if text.trim().is_empty() || !text.split_whitespace().all(is_name) {
            return Err(format!(
                "`{text}` is not a user, a team or an email address; write \"@name\" or \"@organisation/team\""
            ));
        }
        Ok(Self(itertools::join(text.split_whitespace(), " ").into()))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an entry with `match`")]
struct OverrideEntry {
    #[serde(rename = "match")]
    selectors: Vec<Scalar<Selector>>,
    rules: Rules,
    max_snapshot_age: Option<Scalar<Age>>,
    max_evidence_age: Option<Scalar<Age>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "`datasets`, `fields` or `nested_fields`")]
struct Minimums {
    datasets: Option<Minimum>,
    fields: Option<Minimum>,
    nested_fields: Option<Minimum>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "`governed`, `defined` or `labelled`, each with a percentage")]
struct Minimum {
    governed: Option<Scalar<Percent>>,
    defined: Option<Scalar<Percent>>,
    labelled: Option<Scalar<Percent>>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an entry with `match`, and `owner`, `sensitivity`, `definition` or `tags`"
)]
struct DefaultsEntry {
    #[serde(rename = "match")]
    selectors: Vec<Scalar<Selector>>,
    owner: Option<Scalar<Text>>,
    sensitivity: Option<Scalar<Text>>,
    definition: Option<Scalar<Text>>,
    tags: Option<Vec<Scalar<Text>>>,
}

struct Percent(f64);

impl FromScalar for Percent {
    const EXPECTED: &'static str = "a percentage";

    fn read(text: &str) -> Result<Self, String> {
        let number =
            text.trim_end_matches('%').trim().parse().ok().filter(|number| (0.0..=100.0).contains(number));
        number.map(Self).ok_or_else(|| format!("`{text}` is not a percentage from 0 to 100"))
    }
}

struct Pattern(Text);

impl FromScalar for Pattern {
    const EXPECTED: &'static str = "a parameter's key";

    fn read(text: &str) -> Result<Self, String> {
        if text.matches('*').count() > 1 {
            return Err(format!("`{text}` has more than one `*`; write several patterns with one each"));
        }
        Ok(Self(text.into()))
    }
}

struct Exclusion(Selector);

impl FromScalar for Exclusion {
    const EXPECTED: &'static str = "a database, a table or a glob";

    fn read(text: &str) -> Result<Self, String> {
        let selector: Selector = text.parse()?;
        if selector.is_for_fields() {
            return Err(format!(
                "`{text}` names a field, and only tables can be excluded; use `overrides` or a waiver"
            ));
        }
        Ok(Self(selector))
    }
}

/// Read by itself first, since a newer format may have keys that this version does not know.
#[derive(Deserialize)]
#[serde(expecting = "lines of the form `key: value`")]
struct Version {
    format: Option<String>,
}

fn known_format(file: &str, text: &str) -> Result<u32> {
    let format = load::<Option<Version>>(file, text)?.and_then(|version| version.format);
    let error = match format.map(|format| format.parse::<u32>()) {
        Some(Ok(known @ 1..=NEWEST_FORMAT)) => return Ok(known),
        Some(Ok(newer)) if newer > NEWEST_FORMAT => Error::new(format!(
            "format {newer} is newer than this purport, which reads formats up to {NEWEST_FORMAT}"
        ))
        .next("upgrade purport"),
        _ => Error::new("`format` is missing or unknown").next(format!("write `format: {NEWEST_FORMAT}`")),
    };
    let line = text.lines().position(|line| line.starts_with("format")).unwrap_or(0) + 1;
    Err(error.at(format!("{file}:{line}")))
}

fn severities(rules: Rules) -> Severities {
    rules.into_iter().flat_map(|rules| rules.0).map(|(rule, level)| (rule.id, level.0)).collect()
}

fn minimums(Minimums { datasets, fields, nested_fields }: Minimums) -> Vec<(Measure, f64)> {
    let levels = Level::ALL.into_iter().zip([datasets, fields, nested_fields]);
    let stated = levels.filter_map(|(level, minimum)| Some((level, minimum?)));
    stated
        .flat_map(|(level, Minimum { governed, defined, labelled })| {
            let qualities = Quality::ALL.into_iter().zip([governed, defined, labelled]);
            qualities
                .filter_map(move |(quality, percent)| Some((Measure(level, quality), optional(percent)?.0)))
        })
        .collect()
}

/// `text` with the newest `format`, and every other byte as it was.
pub fn with_newest_format(file: &str, text: &str) -> Result<String> {
    let intended = Policy { format: NEWEST_FORMAT, ..read_policy(file, text)? };
    let span =
        parse_root(text).ok().flatten().and_then(|root| Some(root.entry("format")?.value.span.clone()));
    let edited = span.map(|span| format!("{}{NEWEST_FORMAT}{}", &text[..span.start], &text[span.end..]));
    edited.filter(|edited| read_policy(file, edited).is_ok_and(|found| found == intended)).ok_or_else(|| {
        Error::new("cannot be edited safely: its layout is too unusual").at(file).next(format!(
            "write `format: {NEWEST_FORMAT}` by hand, and run the command again; no file was written"
        ))
    })
}

pub fn read_policy(file: &str, text: &str) -> Result<Policy> {
    let format = known_format(file, text)?;
    let (read, default): (PolicyFile, _) = (load(file, text)?, Policy::default());
    let entry = |entry: OverrideEntry| Override {
        selectors: entry.selectors.into_iter().map(|selector| selector.0).collect(),
        rules: severities(entry.rules),
        max_snapshot_age: optional(entry.max_snapshot_age),
        max_evidence_age: optional(entry.max_evidence_age),
    };
    let defaults = |entry: DefaultsEntry| defaults::DefaultsEntry {
        selectors: entry.selectors.into_iter().map(|selector| selector.0).collect(),
        owner: non_blank(entry.owner).map(Owner::by_default),
        sensitivity: non_blank(entry.sensitivity),
        definition: non_blank(entry.definition),
        tags: optional_list(entry.tags).unwrap_or_default(),
    };
    let catalog_branch = read.catalog_branch.unwrap_or(default.catalog_branch);
    let environments = read.environments.into_iter().flat_map(|it| it.0);
    let policy = Policy {
        format,
        environments: environments
            .map(|(name, entry)| entry.unwrap_or_default().named(name, &catalog_branch))
            .collect(),
        sources: read
            .sources
            .into_iter()
            .flat_map(|it| it.0)
            .map(|(label, entry)| (Label(label), entry.unwrap_or_default().into()))
            .collect(),
        contacts: read
            .contacts
            .into_iter()
            .flat_map(|it| it.0)
            .map(|(owner, contact)| (Owner::new(owner), contact.0.0))
            .collect(),
        governed_branch: read.governed_branch.unwrap_or(default.governed_branch),
        catalog_branch,
        exclude: optional_list(read.exclude).into_iter().flatten().map(|exclusion| exclusion.0).collect(),
        owners: optional_list(read.owners).map(|names| names.iter().map(Owner::new).collect()),
        sensitivities: optional_list(read.sensitivities).unwrap_or(default.sensitivities),
        personal_from: optional(read.personal_from).unwrap_or(default.personal_from),
        defaults: read.defaults.into_iter().flatten().map(defaults).collect(),
        catalog_names: optional_list(read.catalog_names).unwrap_or_default(),
        max_snapshot_age: optional(read.max_snapshot_age).unwrap_or(Policy::default().max_snapshot_age),
        max_evidence_age: optional(read.max_evidence_age).unwrap_or(default.max_evidence_age),
        max_lineage_age: optional(read.max_lineage_age).unwrap_or(default.max_lineage_age),
        parameters: ParameterLists {
            read: optional_list(read.read_parameters)
                .into_iter()
                .flatten()
                .map(|pattern| pattern.0)
                .collect(),
            volatile: optional_list(read.volatile_parameters).unwrap_or_default(),
        },
        min_coverage: read.min_coverage.map(minimums).unwrap_or_default(),
        rules: severities(read.rules),
        overrides: read.overrides.into_iter().flatten().map(entry).collect(),
    };
    require_valid_catalogs(file, text, &policy)?;
    require_valid_defaults(file, text, &policy).map(|()| policy)
}

/// A mistyped default would mislabel every table that it matches.
fn require_valid_defaults(file: &str, text: &str, policy: &Policy) -> Result<()> {
    let mut faults = Vec::new();
    let levels = Some(Vec::from_iter(policy.sensitivities.iter().map(Text::as_str)));
    let owners = policy.owners.as_ref().map(|owners| Vec::from_iter(owners.iter().map(|owner| &**owner)));
    for (place, entry) in policy.defaults.iter().enumerate() {
        let checks = [
            ("sensitivity", entry.sensitivity.as_deref(), &levels, "sensitivities"),
            ("owner", entry.owner.as_deref(), &owners, "owners"),
        ];
        for (key, value, known, list) in checks {
            let Some((value, known)) = value.zip(known.as_ref()) else { continue };
            if !known.iter().any(|it| Name::new(it) == Name::new(value)) {
                let root = parse_root(text).ok().flatten();
                let line = root.and_then(|root| {
                    Some(root.entry("defaults")?.value.items().get(place)?.entry(key)?.key.line)
                });
                let error =
                    Error::new(format!("the default {key} `{value}` is not one of {}", some_of(known, 8)));
                let next_step = did_you_mean(value, known).unwrap_or_else(|| format!("add it to `{list}`"));
                faults.push(error.at(format!("{file}:{}", line.unwrap_or(1))).next(next_step));
            }
        }
    }
    Error::all(faults)
}
