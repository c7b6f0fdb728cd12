//! Exports every database of the sources through the AWS CLI. A raw export may hold secrets, so none is written to disk.

use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;

use super::aws_sources::{AwsOptions, AwsSource, GlueDatabase, reach_sources};
use super::exports::{Exports, Keeper, with_reader};
use super::snapshots::Snapshots;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::Name;
use crate::core::catalog::observe::Export;
use crate::programs::aws::{Aws, CALLS_AT_ONCE, Call};
use crate::programs::several_at_once;

pub struct AwsExport {
    /// Of the sources that were exported whole.
    pub export: Export,
    pub sources: Vec<AwsSource>,
    /// Why the others were not.
    pub failures: Result<()>,
}

/// Fails if no source could be exported.
pub fn export_from_aws(
    snapshots: &Snapshots<'_>,
    options: &AwsOptions,
    keeper: &Keeper<'_>,
) -> Result<AwsExport> {
    let (console, policy) = (snapshots.context.console, snapshots.policy);
    let (sources, mut failures) = reach_sources(snapshots, options)?;
    let has_failed = Vec::from_iter(sources.iter().map(|_| AtomicBool::new(false)));
    let calls = sources.iter().zip(&has_failed).flat_map(|(source, has_failed)| {
        source.databases.iter().map(move |database| (source, has_failed, database))
    });
    let calls = Vec::from_iter(calls);
    console.stage("Exporting databases", Some(calls.len()));
    let mut export = Export { is_complete: true, ..Export::default() };
    let mut take = |source: &AwsSource, database: &GlueDatabase, pages: Option<Vec<String>>| -> Result<()> {
        let name = Name::lower(&database.name);
        let Some(pages) = pages else {
            console.warn(&format!(
                "{}: Glue lists the database {name} and cannot find it, as with a link whose target is gone; it is left as it was",
                source.label
            ));
            export.skipped.push((source.label.clone(), name));
            return Ok(());
        };
        // Tables that are seen through a link carry their target's name, so each database is read by itself.
        let exports = Exports { database: Some(name), complete: true, ..Exports::default() };
        let (read, notices) = with_reader(policy, &exports, Some(&source.label), keeper, &|| {}, |reader| {
            pages.iter().try_for_each(|page| reader.read_json("the answer of `aws glue get-tables`", page))
        })?;
        notices.iter().for_each(|notice| console.warn(notice));
        let seen = read.into_iter().flat_map(|it| it.by_source.into_values()).flatten();
        // Every account has a `default`, and an empty one must not clash with another's.
        let seen = seen.filter(|(_, it)| !it.tables.is_empty() || it.origin.catalog_id.is_some());
        export.by_source.entry(Some(source.label.clone())).or_default().extend(seen);
        Ok(())
    };
    several_at_once(
        &calls,
        CALLS_AT_ONCE,
        |(source, has_failed, database)| {
            (!has_failed.load(Ordering::Relaxed)).then(|| tables_of(&source.aws, database, options.max_items))
        },
        |(source, has_failed, database), pages| {
            console.step();
            if let Some(Err(error)) = pages.map(|pages| take(source, database, pages?)) {
                has_failed.store(true, Ordering::Relaxed);
                let next_step = "let the role read it, or leave it out with --skip-database; in CI, with PURPORT_SKIP_DATABASES";
                failures
                    .push(error.at(format!("database {}", database.name)).at(&source.label).next(next_step));
            }
        },
    );
    let mut exported = Vec::new();
    for (source, has_failed) in sources.into_iter().zip(has_failed) {
        let label = Some(source.label.clone());
        if has_failed.into_inner() {
            export.by_source.remove(&label);
            export.skipped.retain(|(own, _)| *own != source.label);
            continue;
        }
        export.by_source.entry(label).or_default();
        export.skipped.extend(source.skipped.iter().map(|it| (source.label.clone(), Name::lower(&it.name))));
        exported.push(source);
    }
    add_crawlers(snapshots, &exported, keeper, &mut export);
    if !failures.is_empty() {
        failures.sort_by_key(ToString::to_string);
        failures.push(Error::new(match exported.is_empty() {
            true => "nothing was imported",
            false => "those sources are left as they were, and the others are recorded",
        }));
    }
    match Error::all(failures) {
        Err(error) if exported.is_empty() => Err(error),
        failures => Ok(AwsExport { export, sources: exported, failures }),
    }
}

/// A role need not be allowed to list them, and their earlier list then stays.
fn add_crawlers(snapshots: &Snapshots<'_>, sources: &[AwsSource], keeper: &Keeper<'_>, export: &mut Export) {
    let list = |source: &AwsSource| source.aws.text(&Call { words: &["glue", "get-crawlers"], input: None });
    several_at_once(sources, CALLS_AT_ONCE, list, |source, answer| {
        let read = answer.and_then(|text| {
            with_reader(
                snapshots.policy,
                &Exports::default(),
                Some(&source.label),
                keeper,
                &|| {},
                |reader| reader.read_json("the answer of `aws glue get-crawlers`", &text),
            )
        });
        match read {
            Ok((read, _)) => export.crawlers.extend(read.into_iter().flat_map(|it| it.crawlers)),
            Err(error) if error.to_string().contains("AccessDenied") => {}
            Err(error) => snapshots
                .context
                .console
                .warn(&format!("{}: its crawlers are left as they were: {error}", source.label)),
        }
    });
}

/// The pages of one database's tables. Returns `None` if Glue cannot find the database.
pub fn tables_of(
    aws: &Aws,
    database: &GlueDatabase,
    max_items: Option<usize>,
) -> Result<Option<Vec<String>>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Page {
        next_token: Option<String>,
    }
    let (input, max_items) = (database.input(), max_items.map(|number| number.to_string()));
    let (mut pages, mut token) = (Vec::new(), None::<String>);
    loop {
        let mut words = vec!["glue", "get-tables"];
        words.extend(max_items.iter().flat_map(|number| ["--max-items", number]));
        words.extend(token.iter().flat_map(|token| ["--starting-token", token]));
        let Some(page) = aws.text_if_found(&Call { words: &words, input: Some(&input) })? else {
            return Ok(None);
        };
        // An answer that does not parse is refused, with its cause, when its tables are read.
        let next = serde_json::from_str::<Page>(&page).ok().and_then(|it| it.next_token);
        pages.push(page);
        if next.is_none() || next == token {
            return Ok(Some(pages));
        }
        token = next;
    }
}
