//! Gives a view the model's query again, through Athena.

use super::ddl;
use super::repairer::{CommentTexts, MASKED, Refusal, Repairer, refuse};
use crate::core::base::error::Result;
use crate::core::base::name::Text;
use crate::core::base::secrets::MASK;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Element;
use crate::core::schema::diff::Change;
use crate::core::schema::edit::{ColumnEdit, TableEdit};
use crate::core::schema::view_query::ViewQuery;
use crate::core::sql::Dialect;

impl Repairer<'_> {
    pub fn view(&mut self, query: &ViewQuery, drift: Vec<Change>, comments: CommentTexts) -> Result<()> {
        let result = match drift.iter().any(|change| change.attribute() == Some(Attribute::ViewSql)) {
            true => self.replace_query(query)?,
            false => refuse("a view's columns follow from its query, which is not being repaired"),
        };
        for change in drift {
            self.note(change, result.clone());
        }
        if self.repair.statements.is_empty() {
            self.add_comments(comments);
        } else {
            self.repair.caution("Athena replaces the view whole, without its comments; `repair --comments` can write them afterwards.");
        }
        Ok(())
    }

    fn replace_query(&mut self, present: &ViewQuery) -> Result<Refusal> {
        let sql = self.governed.view_sql.clone().unwrap_or_default();
        let query = ViewQuery { sql: Some(sql.clone()), ..present.clone() };
        let lineage = self.inputs.views().resolve(&self.governed.id, &query, None)?;
        self.repair.waits_for_others = !lineage.faults.is_empty();
        Ok(match lineage.faults.first() {
            _ if present.dialect != Dialect::Trino => {
                refuse("Athena did not create this view; replace it with the engine that did")
            }
            _ if sql.contains(MASK) => refuse(MASKED),
            _ if !lineage.is_parsed => refuse("the model's `view_sql` cannot be read as one query"),
            Some(fault) => Err(format!("the model's query would fail: {fault}")),
            None => self.require_production().map(|()| {
                let typed = lineage.columns.iter().zip(lineage.given_types.iter().flatten());
                let mut columns = Vec::from_iter(typed.map(|(column, given)| {
                    let hive_type = self
                        .governed
                        .element(&column.name)
                        .and_then(Element::parsed_type)
                        .or_else(|| given.clone());
                    ColumnEdit {
                        name: column.name.clone(),
                        hive_type: hive_type.map(|it| it.to_string().into()),
                    }
                }));
                if lineage.given_types.is_none() {
                    let of_type = |it: &Element| ColumnEdit {
                        name: it.name.clone(),
                        hive_type: it.hive_type.as_deref().map(Text::from),
                    };
                    columns = self.governed.elements().iter().map(of_type).collect();
                }
                let default_database =
                    present.default_database.clone().unwrap_or_else(|| self.name_in_glue.database.clone());
                self.repair.statements.push(ddl::replace_view(self.name_in_glue, sql.trim()));
                self.repair
                    .edits
                    .extend([TableEdit::Columns(columns), TableEdit::Query { sql, default_database }]);
            }),
        })
    }
}
