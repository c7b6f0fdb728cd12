//! Which tables each recorded crawler writes.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use super::inputs::Inputs;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::catalog::Catalog;
use crate::core::catalog::crawler::{Crawler, CrawlerToStop};
use crate::core::rules::finding::Finding;
use crate::core::rules::since::{Cause, Since};
use crate::core::rules::{Check, CrawlerInput, RuleFamily, checks, field_added};

/// The governed tables that name a crawler as their last writer, by their database and its name.
pub type CrawledTables = HashMap<(Name, Text), BTreeSet<Name>>;

/// The tables that a crawler is pointed at, whether or not it has written them yet.
fn targets(catalog: &Catalog, name: &str, crawler: &Crawler) -> Vec<TableId> {
    let mut found = Vec::new();
    for (database, seen) in catalog.databases.iter().filter(|_| !crawler.catalog_targets.is_empty()) {
        if catalog.crawler(database, name).is_some_and(|(_, own)| std::ptr::eq(own, crawler)) {
            let tables = crawler.catalog_targets.get(&seen.name_in_glue(database)).into_iter().flatten();
            found.extend(
                tables.filter(|it| seen.tables.contains_key(*it)).map(|it| TableId::new(database, it)),
            );
        }
    }
    found
}

pub fn judge_crawlers(inputs: &Inputs<'_>, crawled: &CrawledTables) -> Vec<Finding> {
    let Inputs { model, catalog, scope, .. } = *inputs;
    let mut governed = BTreeMap::<_, BTreeSet<_>>::new();
    for ((database, name), tables) in crawled.iter().filter(|_| !catalog.crawlers.is_empty()) {
        if let Some((source, _)) = catalog.crawler(database, name) {
            governed
                .entry((source, name))
                .or_default()
                .extend(tables.iter().map(|it| TableId::new(database, it)));
        }
    }
    let mut findings = Vec::new();
    for (source, (_, list)) in &catalog.crawlers {
        for (name, crawler) in list.iter() {
            let mut tables = governed.remove(&(source.as_ref(), name)).unwrap_or_default();
            let is_governed =
                |id: &TableId| model.index().has(id) && !model.excludes(id) && scope.reaches_table(id);
            tables.extend(targets(catalog, name, crawler).into_iter().filter(is_governed));
            let input = CrawlerInput { name, crawler, governed: &Vec::from_iter(tables) };
            for (_, check) in checks() {
                if let Check::Crawler(check) = check {
                    findings.extend(check(&input));
                }
            }
        }
    }
    findings
}

/// Reads the tables of a database once, and only if one of them has drifted by a recorded crawler.
#[derive(Default)]
pub struct CrawlerFinder(HashMap<Name, HashMap<Text, Vec<TableId>>>);

impl CrawlerFinder {
    /// Returns `None` unless the crawler `name` is recorded, and may rewrite the table `id`.
    pub fn find(&mut self, inputs: &Inputs<'_>, id: &TableId, name: &Text) -> Result<Option<CrawlerToStop>> {
        let Inputs { model, catalog, tables, .. } = *inputs;
        let Some((_, crawler)) = catalog.crawler(&id.database, name).filter(|(_, it)| it.may_rewrite())
        else {
            return Ok(None);
        };
        if !self.0.contains_key(&id.database) {
            let writers = catalog.databases[&id.database].tables.par_iter().map(|(table, content)| {
                let id = TableId::new(&id.database, table);
                Ok(tables
                    .read(&id, *content, &model.policy().parameters)?
                    .facts
                    .crawler
                    .clone()
                    .zip(Some(id)))
            });
            let writers = writers.collect::<Result<Vec<_>>>()?.into_iter().flatten();
            self.0.insert(id.database.clone(), itertools::Itertools::into_group_map(writers));
        }
        let mut others = BTreeSet::from_iter(targets(catalog, name, crawler));
        others.extend(self.0[&id.database].get(name).into_iter().flatten().cloned());
        others.remove(id);
        Ok(Some(CrawlerToStop {
            name: name.clone(),
            crawler: crawler.clone(),
            other_tables: Vec::from_iter(others),
        }))
    }
}

/// Gives each drift that a crawler has caused the request that stops it. The findings must be dated.
pub fn add_crawlers(inputs: &Inputs<'_>, findings: &mut [Finding]) -> Result<()> {
    let mut finder = CrawlerFinder::default();
    for finding in findings {
        // Finding new columns is what people run a crawler for.
        let is_harm = finding.rule.family == RuleFamily::Drift && *finding.rule != field_added::RULE;
        if let Some(Since { cause: Cause::Snapshot { crawler: Some(name) }, .. }) = &finding.context().since
            && let Some(id) = finding.table().filter(|_| is_harm && finding.waived.is_none())
        {
            let found = finder.find(inputs, &id, name)?;
            finding.context_mut().crawler = found.map(Box::new);
        }
    }
    Ok(())
}
