//! The files of a repair: its requests, and the script that sends them.

use serde_json::{Value, json};

use crate::core::base::file_name::identifier;
use crate::core::base::name::{Name, TableId};
use crate::core::base::words::{ascii_json, shell_word};
use crate::core::catalog::crawler::CrawlerToStop;
use crate::core::model::source::{Label, Sources, account_of};

pub const SCRIPT: &str = "send.sh";

/// Where a request must be sent.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Destination {
    account: String,
    /// For the AWS CLI, each after a space.
    flags: String,
}

impl Destination {
    pub fn of(table: &Value, source: Option<&Label>, sources: &Sources) -> Self {
        let profile = source.and_then(|label| sources.get(label)?.profile.as_deref());
        let flags = [("profile", profile), ("region", source.and_then(Label::region))];
        let flags = flags
            .into_iter()
            .filter_map(|(flag, value)| Some(format!(" {}", shell_word(&format!("--{flag}={}", value?)))));
        let account = table["CatalogId"].as_str().map(account_of).or_else(|| source?.account());
        Self { account: account.unwrap_or_default().to_owned(), flags: flags.collect() }
    }
}

#[derive(Default)]
pub struct Requests {
    files: Vec<(String, String)>,
    /// The script's lines. Crawlers come first, so that none runs in between.
    for_crawlers: Vec<String>,
    for_tables: Vec<String>,
}

impl Requests {
    /// Returns the file's name, which is plain whatever `names` hold.
    fn add(&mut self, names: &[&Name], extension: &str, text: String) -> String {
        let stem = itertools::join(names.iter().map(|name| identifier(name)), ".");
        let name =
            format!("{:03}-{}.{extension}", self.files.len() + 1, String::from_iter(stem.chars().take(150)));
        self.files.push((name.clone(), text + "\n"));
        name
    }

    pub fn update_table(&mut self, id: &TableId, request: &Value, to: &Destination) -> String {
        let file = self.add(&[&id.database, &id.table], "json", ascii_json(&format!("{request:#}")));
        self.for_tables.push(format!("update_table {}{}", shell_word(&file), to.flags));
        file
    }

    pub fn run_statement(
        &mut self,
        id: &TableId,
        statement: String,
        database: &Name,
        to: &Destination,
    ) -> String {
        let file = self.add(&[&id.database, &id.table], "sql", statement);
        let context = ascii_json(&json!({"Database": database.as_str()}).to_string());
        let words = [&file, &to.account, &context].map(|word| shell_word(word));
        self.for_tables.push(format!("run_statement {}{}", words.join(" "), to.flags));
        file
    }

    pub fn update_crawler(&mut self, found: &CrawlerToStop, to: &Destination) -> String {
        let request = ascii_json(&format!("{:#}", found.crawler.request_to_stop(&found.name)));
        let file = self.add(&[&Name::new("crawler"), &Name::new(&found.name)], "json", request);
        self.for_crawlers.push(format!(
            "update_crawler {} {}{}",
            shell_word(&file),
            shell_word(&to.account),
            to.flags
        ));
        file
    }

    pub fn into_files(mut self) -> Vec<(String, String)> {
        if !self.files.is_empty() {
            let calls = [self.for_crawlers, self.for_tables].concat().join("\n");
            self.files.push((SCRIPT.to_owned(), format!("{}{calls}\n", include_str!("send.sh"))));
        }
        self.files
    }
}
