//! The server's tools. Each is one of the commands, with its arguments as JSON.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::app::commands::ask::{check_sql, search};
use crate::app::commands::audit::{AuditQuery, audit};
use crate::app::commands::inspect::{show, show_database};
use crate::app::commands::lineage::{impact, upstream};
use crate::app::commands::log::log;
use crate::app::load::audit_data::{AuditData, Selection};
use crate::app::load::workspace::Workspace;
use crate::core::audit::result::FindingLimits;
use crate::core::audit::totals::Filter;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::Name;
use crate::core::base::owner::Owner;
use crate::core::base::scope::Scope;
use crate::core::base::selector::Selector;
use crate::core::base::subject::Subject;
use crate::core::base::time::parse_start;
use crate::core::history::Window;
use crate::core::model::source::Label;
use crate::render::agent::{self, Answer};

trait Arguments: DeserializeOwned + JsonSchema + 'static {
    fn answer(self, workspace: &Workspace<'_>, offset: usize) -> Result<Answer>;
}

type Call = fn(&Workspace<'_>, JsonObject, usize) -> Result<Answer>;

pub struct ToolEntry {
    pub tool: Tool,
    pub call: Call,
}

/// Every tool takes it, so it is no member of their arguments.
pub const OFFSET: &str = "offset";

fn entry<A: Arguments>(name: &'static str, description: &'static str) -> ToolEntry {
    let mut schema =
        schemars::schema_for!(A).to_value().as_object_mut().map(std::mem::take).unwrap_or_default();
    schema.shift_remove("title");
    schema["properties"][OFFSET] = serde_json::json!({"type": "integer", "minimum": 0, "description": "The `next_offset` of the page before"});
    let call: Call = |workspace, arguments, offset| {
        let arguments = serde_json::from_value::<A>(arguments.into());
        arguments
            .map_err(|error| {
                Error::new(error.to_string())
                    .next("call it again, with arguments that fit the tool's input schema")
            })?
            .answer(workspace, offset)
    };
    let annotations = ToolAnnotations::new().read_only(true).idempotent(true).open_world(false);
    ToolEntry { tool: Tool::new(name, description, schema).with_annotations(annotations), call }
}

pub fn all() -> Vec<ToolEntry> {
    vec![
        entry::<Search>("search", "Finds tables and fields by name and meaning, the best first. Start here."),
        entry::<Describe>(
            "describe",
            "What it takes to query a table rightly: its exact names and types, keys, joins, allowed values, partition keys and \
             sensitivity, and what is proved or has drifted. For a database, its tables.",
        ),
        entry::<CheckSql>(
            "check_sql",
            "Checks a query in Athena's SQL against the catalog and the model, without running it.",
        ),
        entry::<Lineage>(
            "lineage",
            "What a table or field is computed from, and the views, jobs and dashboards that depend on it.",
        ),
        entry::<Findings>("findings", "What has drifted or is broken now, since when, and who owns it."),
        entry::<History>(
            "history",
            "The changes to a table or field in the catalog and the model, the newest first.",
        ),
    ]
}

fn parsed<T: std::str::FromStr<Err = String>>(argument: &str, text: &str) -> Result<T> {
    // Agents give back the `sql_name` that they were told.
    let text = if text.starts_with('"') { text.replace('"', "`") } else { text.to_owned() };
    text.trim().parse().map_err(|why| {
        Error::new(why).at(argument).next("correct it; `search` gives the names of tables and fields")
    })
}

fn scope_of(subject: Option<&str>) -> Result<Scope> {
    Ok(subject
        .map(|text| parsed::<Selector>("subject", text))
        .transpose()?
        .map(Scope::from)
        .unwrap_or_default())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    /// A few words of a name, a definition, a tag or a value
    query: String,
    /// How many results to give; 20 by default
    limit: Option<usize>,
}

impl Arguments for Search {
    fn answer(self, workspace: &Workspace<'_>, offset: usize) -> Result<Answer> {
        Ok(agent::found(&search(
            workspace,
            &self.query,
            offset.saturating_add(self.limit.unwrap_or(20).clamp(1, 200)),
        )?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Describe {
    /// `database.table`, `database.table.field` or `database`
    subject: String,
}

impl Arguments for Describe {
    fn answer(self, workspace: &Workspace<'_>, _: usize) -> Result<Answer> {
        let subject: Subject = parsed("subject", &self.subject)?;
        let Some(id) = subject.table() else {
            let name = subject.database().cloned().unwrap_or_default();
            return Ok(agent::describe_database(&show_database(workspace, &name, Selection::default())?));
        };
        let shown = show(workspace, id, subject, Selection::default())?;
        Ok(agent::describe(&shown.view(), shown.catalog()))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CheckSql {
    /// The query
    sql: String,
    /// The database of a table that is named without one
    database: Option<String>,
    /// Where it will run, as `describe` gives it, if several sources have its databases
    source: Option<String>,
}

impl Arguments for CheckSql {
    fn answer(self, workspace: &Workspace<'_>, _: usize) -> Result<Answer> {
        let (database, source) =
            (self.database.as_deref().map(Name::lower), self.source.map(|label| Label(label.into())));
        Ok(agent::checked_sql(&check_sql(workspace, &self.sql, database.as_ref(), source.as_ref())?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Lineage {
    /// `database.table` or `database.table.field`
    subject: String,
}

impl Arguments for Lineage {
    fn answer(self, workspace: &Workspace<'_>, _: usize) -> Result<Answer> {
        let subject = parsed("subject", &self.subject)?;
        let dependents = impact(workspace, &subject, &Selection::default())?;
        Ok(agent::lineage(&upstream(workspace, &subject)?, &dependents))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Findings {
    /// Only in this database, table or field; `*` is a wildcard
    subject: Option<String>,
    /// Only those of this owner
    owner: Option<String>,
    /// Also the notes, which are gaps in what the team has written down
    #[serde(default)]
    notes: bool,
}

impl Arguments for Findings {
    fn answer(self, workspace: &Workspace<'_>, _: usize) -> Result<Answer> {
        let data = AuditData::load(
            workspace,
            &Selection { scope: scope_of(self.subject.as_deref())?, ..Selection::default() },
        )?;
        let filter = Filter { owner: self.owner.map(Owner::new), ..Filter::default() };
        let limits = FindingLimits { notes: if self.notes { usize::MAX } else { 0 }, ..FindingLimits::NONE };
        let audited = audit(workspace, &data, &AuditQuery { filter, ..AuditQuery::default() }, limits)?;
        Ok(agent::findings(&audited))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct History {
    /// `database.table`, `database.table.field` or `database`
    subject: String,
    /// Only from this date on, such as 2026-03-31
    since: Option<String>,
}

impl Arguments for History {
    fn answer(self, workspace: &Workspace<'_>, _: usize) -> Result<Answer> {
        let since = self
            .since
            .as_deref()
            .map(parse_start)
            .transpose()
            .map_err(|why| Error::new(why).at("since").next("write it as 2026-03-31"))?;
        let (events, caveats) =
            log(workspace, &scope_of(Some(&self.subject))?, Window { since, ..Window::default() })?;
        Ok(agent::history(&events, &caveats, &workspace.policy))
    }
}
