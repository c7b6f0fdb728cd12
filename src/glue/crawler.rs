//! One crawler, as `aws glue get-crawlers` prints it. Its role, targets and last run are not kept.

use super::json::Json;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, Text};
use crate::core::base::secrets::mask_text;
use crate::core::catalog::crawler::Crawler;

pub fn read_crawler(crawler: &Json<'_>) -> Result<(Text, Crawler)> {
    let text = |value: &Json<'_>| value.text().map(|text| Text::from(mask_text(&text)));
    let name = crawler.get("Name").text().ok_or_else(|| {
        Error::new("a crawler has no `Name`").next("export with `aws glue get-crawlers --output json`")
    })?;
    let policy = crawler.get("SchemaChangePolicy");
    let mut read = Crawler {
        update_behavior: text(policy.get("UpdateBehavior")),
        delete_behavior: text(policy.get("DeleteBehavior")),
        recrawl_behavior: text(crawler.get("RecrawlPolicy").get("RecrawlBehavior")),
        configuration: text(crawler.get("Configuration")),
        ..Crawler::default()
    };
    for target in crawler.get("Targets").get("CatalogTargets").items().unwrap_or_default() {
        if let Some(database) = target.get("DatabaseName").text() {
            let tables = target.get("Tables").items().unwrap_or_default().iter().filter_map(Json::text);
            read.catalog_targets
                .entry(Name::lower(&database))
                .or_default()
                .extend(tables.map(|it| Name::lower(&it)));
        }
    }
    Ok((name.into(), read))
}
