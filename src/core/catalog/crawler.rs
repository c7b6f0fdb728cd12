//! What each crawler is allowed to do to the tables that it has made.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::words::shell_word;

/// The names of the fields are the stored format.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crawler {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub update_behavior: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delete_behavior: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recrawl_behavior: Option<Text>,
    /// JSON, as Glue keeps it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub configuration: Option<Text>,
    /// The tables that it is pointed at, by Glue's name for their database.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub catalog_targets: BTreeMap<Name, Vec<Name>>,
}

/// By name.
pub type Crawlers = BTreeMap<Text, Crawler>;

/// What an export shows of one source's crawlers.
#[derive(Debug, Clone, Default)]
pub struct SeenCrawlers {
    pub crawlers: Crawlers,
    /// The source has no others.
    pub whole: bool,
}

const BEHAVIOR: &str = "AddOrUpdateBehavior";

/// The object under `key`, which is added if there is none.
fn object_at<'m>(members: &'m mut Map<String, Value>, key: &str) -> Option<&'m mut Map<String, Value>> {
    members.entry(key).or_insert_with(|| json!({})).as_object_mut()
}

impl Crawler {
    fn configured(&self) -> Option<Value> {
        serde_json::from_str(self.configuration.as_deref().unwrap_or(r#"{"Version":1.0}"#)).ok()
    }

    /// Whether its next run may retype or drop a column, and so undo a repair.
    pub fn may_rewrite(&self) -> bool {
        self.update_behavior.as_deref() != Some("LOG")
            && self.recrawl_behavior.as_deref() != Some("CRAWL_NEW_FOLDERS_ONLY")
            && self.configured().is_none_or(|it| it["CrawlerOutput"]["Tables"][BEHAVIOR] != "MergeNewColumns")
    }

    /// The input of `aws glue update-crawler` after which it leaves existing tables alone, and gives their partitions
    /// the table's schema. Its other settings stay.
    pub fn request_to_stop(&self, name: &str) -> Value {
        let mut request = json!({"Name": name, "SchemaChangePolicy": {"UpdateBehavior": "LOG"}});
        if let Some(kept) = &self.delete_behavior {
            request["SchemaChangePolicy"]["DeleteBehavior"] = json!(kept);
        }
        let inheriting = || {
            let mut configuration = self.configured()?;
            let output = object_at(configuration.as_object_mut()?, "CrawlerOutput")?;
            object_at(output, "Partitions")?.insert(BEHAVIOR.to_owned(), json!("InheritFromTable"));
            Some(configuration.to_string())
        };
        if let Some(configuration) = inheriting() {
            request["Configuration"] = json!(configuration);
        }
        request
    }

    /// The part of that request that people can type.
    pub fn command_to_stop(&self, name: &str) -> String {
        let kept =
            self.delete_behavior.as_ref().map(|it| format!(",DeleteBehavior={it}")).unwrap_or_default();
        let policy = shell_word(&format!("UpdateBehavior=LOG{kept}"));
        format!("aws glue update-crawler --name {} --schema-change-policy {policy}", shell_word(name))
    }
}

/// A crawler that has caused a drift, and would undo its repair.
#[derive(Debug, Clone)]
pub struct CrawlerToStop {
    pub name: Text,
    pub crawler: Crawler,
    /// Its other tables, which it would then leave alone too.
    pub other_tables: Vec<TableId>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_logging_merging_or_crawling_new_folders_keeps_a_crawler_from_rewriting() {
        let merging =
            r#"{"Version":1.0,"CrawlerOutput":{"Tables":{"AddOrUpdateBehavior":"MergeNewColumns"}}}"#;
        assert!(Crawler::default().may_rewrite());
        assert!(Crawler { configuration: Some("not JSON".into()), ..Crawler::default() }.may_rewrite());
        assert!(!Crawler { update_behavior: Some("LOG".into()), ..Crawler::default() }.may_rewrite());
        assert!(!Crawler { configuration: Some(merging.into()), ..Crawler::default() }.may_rewrite());
        assert!(
            !Crawler { recrawl_behavior: Some("CRAWL_NEW_FOLDERS_ONLY".into()), ..Crawler::default() }
                .may_rewrite()
        );
    }

    #[test]
    fn the_request_keeps_the_other_settings() {
        let configuration = Some(r#"{"Version":1.0,"Grouping":{"TableLevelConfiguration":3}}"#.into());
        let crawler = Crawler { delete_behavior: Some("LOG".into()), configuration, ..Crawler::default() };
        let expected = json!({
            "Name": "c",
            "SchemaChangePolicy": {"UpdateBehavior": "LOG", "DeleteBehavior": "LOG"},
            "Configuration": r#"{"Version":1.0,"Grouping":{"TableLevelConfiguration":3},"CrawlerOutput":{"Partitions":{"AddOrUpdateBehavior":"InheritFromTable"}}}"#,
        });
        assert_eq!(crawler.request_to_stop("c"), expected);
    }
}
