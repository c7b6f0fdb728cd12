//! Sorts streamed partitions by their table, and follows the pages of each table's list.

use std::collections::BTreeMap;

use super::names::EvidenceNames;
use crate::app::context::Console;
use crate::core::audit::inputs::Inputs;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{TableId, Text};
use crate::core::base::subject::Subject;
use crate::core::base::time::Time;
use crate::core::catalog::origin::Origin;
use crate::core::lineage::meaning::TableMeaning;
use crate::core::model::source::Label;
use crate::core::proof::record::TableRecord;
use crate::core::proof::tally::PartitionTally;
use crate::core::schema::field_guess::{FieldKind, guess};
use crate::results::ListedPartition;

struct TableList {
    /// Or why its partitions are passed over.
    tally: Result<PartitionTally, &'static str>,
    has_last_page: bool,
    /// When the oldest of its files was saved.
    saved_at: Option<Time>,
}

pub struct PartitionLists<'a> {
    inputs: &'a Inputs<'a>,
    names: &'a EvidenceNames<'a>,
    console: &'a dyn Console,
    tables: BTreeMap<TableId, TableList>,
    /// The table whose list is being read. An empty page names none, and may be the last of this one's.
    open: Option<TableId>,
    pub has_pages: bool,
    /// That of the file that is being read.
    pub source: Option<Label>,
    /// When the file that is being read was saved. `None` for a pipe.
    pub saved_at: Option<Time>,
}

impl<'a> PartitionLists<'a> {
    pub fn new(inputs: &'a Inputs<'a>, names: &'a EvidenceNames<'a>, console: &'a dyn Console) -> Self {
        Self {
            inputs,
            names,
            source: None,
            console,
            tables: BTreeMap::new(),
            open: None,
            has_pages: false,
            saved_at: None,
        }
    }

    fn start(&self, id: &TableId, catalog_id: Option<&Text>) -> Result<TableList> {
        let known =
            self.inputs.catalog.databases.get(&id.database).and_then(|it| it.origin.catalog_id.as_ref());
        if let Some((known, listed)) = known.zip(catalog_id).filter(|(known, listed)| known != listed) {
            return Err(Error::new(format!(
                "these partitions of {id} have CatalogId {listed}, and its snapshots have {known}"
            ))
            .next("record another environment's partitions with --env or --catalog-branch"));
        }
        let pair = self.inputs.pair(id)?;
        let Some(table) = &pair.observed else {
            return Ok(TableList {
                tally: Err("the newest snapshot lacks the table; import it first"),
                has_last_page: false,
                saved_at: None,
            });
        };
        let meaning =
            TableMeaning::written(id, pair.dataset(), Some(&table.dataset), self.inputs.model.policy());
        // A value cannot be taken out of git again, so a name that looks personal is enough.
        let looks_personal = |key: &Subject| {
            table.dataset.type_at(key).is_some_and(|it| guess(FieldKind::Personal, key, &it).is_some())
        };
        let is_personal = |key: &Subject| meaning.is_personal(key) == Some(true) || looks_personal(key);
        Ok(TableList {
            tally: PartitionTally::new(table.clone(), pair.dataset(), is_personal),
            has_last_page: false,
            saved_at: None,
        })
    }

    pub fn add(&mut self, ListedPartition { table, catalog_id, partition }: ListedPartition) -> Result<()> {
        self.console.step();
        let origin = Origin { catalog_id: catalog_id.clone(), source: self.source.clone(), own_name: None };
        let database = self.names.in_model(&table.database, &origin)?.ok_or_else(|| match &self.source {
            Some(label) => {
                Error::new(format!("{table} is no table of the source {label}")).next("correct --source")
            }
            None => Error::new(format!("{table} is no table of this environment"))
                .next("record its partitions without --env"),
        })?;
        let table = TableId::new(&database, &table.table);
        if !self.tables.contains_key(&table) {
            self.tables.insert(table.clone(), self.start(&table, catalog_id.as_ref())?);
        }
        if let Some(TableList { tally: Ok(tally), saved_at, .. }) = self.tables.get_mut(&table) {
            *saved_at = saved_at.iter().copied().chain(self.saved_at).min();
            tally.add(partition).map_err(|why| {
                Error::new(why).next("import the table again, then list its partitions again")
            })?;
        }
        self.open = Some(table);
        Ok(())
    }

    pub fn end_page(&mut self, file: &str, has_next_page: bool) {
        self.has_pages = true;
        if has_next_page {
            return;
        }
        match self.open.take().and_then(|id| self.tables.get_mut(&id)) {
            Some(list) => list.has_last_page = true,
            None => self
                .console
                .warn(&format!("{file}: an empty list of partitions names no table, and proves nothing")),
        }
    }

    /// A list has no time of its own. Without `at`, it is no newer than its file.
    pub fn finish(
        self,
        at: Option<Time>,
        now: Time,
        is_complete: bool,
    ) -> Result<BTreeMap<TableId, TableRecord>> {
        let mut records = BTreeMap::new();
        for (id, TableList { tally, has_last_page, saved_at }) in self.tables {
            match tally {
                Err(why) => self.console.warn(&format!("passed over the partitions of {id}: {why}")),
                Ok(_) if is_complete && !has_last_page => {
                    return Err(Error::new(format!(
                        "every page of the partitions of {id} has a NextToken, so the list is cut off"
                    ))
                    .next("add its last page, or leave out --complete"));
                }
                Ok(tally) => {
                    if tally.lacks_columns() {
                        self.console.warn(&format!(
                            "partitions of {id} are listed without columns, so their schemas are not compared"
                        ));
                    }
                    let at = at.unwrap_or_else(|| saved_at.map_or(now, |saved_at| saved_at.min(now)));
                    records.insert(id, tally.finish(at, is_complete));
                }
            }
        }
        records.retain(|_, record| record.times().next().is_some());
        Ok(records)
    }
}
