//! Repairs a table whose entry in Glue is all that queries go by, or the part of another's that is.

use super::columns::{columns_without, is_of_type};
use super::repairer::{CommentTexts, MASKED, Refusal, Repairer, refuse};
use crate::core::base::name::Text;
use crate::core::base::secrets::MASK;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::attribute_value::AttributeValue;
use crate::core::schema::diff::{Change, Difference};
use crate::core::schema::edit::TableEdit;
use crate::core::schema::format::TableFormat;
use crate::core::schema::read_settings::ReadSettings;

const FILES_STAY: &str = "The files stay as they are. If their writer really changed, reads of the newer ones will fail or be wrong.";
const PARTITIONS_STAY: &str = "Each partition has columns and settings of its own, which stay as they are.";

impl Repairer<'_> {
    fn is_of_partition_key(&self, change: &Change) -> bool {
        let is_key =
            |name| self.governed.is_partition_key(name) || self.observed.dataset.is_partition_key(name);
        change.attribute() == Some(Attribute::PartitionKeys) || change.subject.column().is_some_and(is_key)
    }

    pub fn by_update(&mut self, mut drift: Vec<Change>, comments: CommentTexts) {
        // The standard input format depends on the serde, so the serde goes first.
        drift.sort_by_key(|change| change.attribute() != Some(Attribute::Serde));
        for change in drift {
            let result = self.undo_by_update(&change);
            self.note(change, result);
        }
        let of_columns = Vec::from_iter(self.repair.undone.iter().filter(|change| is_of_type(change)));
        if !of_columns.is_empty() {
            let columns =
                columns_without(&of_columns, &self.all_drift, self.governed, &self.observed.dataset);
            self.repair.edits.push(TableEdit::Columns(columns));
            self.repair.caution(FILES_STAY);
        }
        let is_partitioned =
            self.observed.dataset.partition_keys.as_ref().is_some_and(|keys| !keys.is_empty());
        if is_partitioned && !self.repair.undone.is_empty() {
            self.repair.caution(PARTITIONS_STAY);
        }
        self.add_comments(comments);
    }

    fn undo_by_update(&mut self, change: &Change) -> Refusal {
        let (facts, format) = (&self.observed.facts, self.observed.dataset.table_format);
        let edit: fn(Text) -> TableEdit = match (&change.what, change.attribute()) {
            (
                Difference::Set {
                    before: AttributeValue::Settings(wanted),
                    after: AttributeValue::Settings(present),
                    ..
                },
                _,
            ) => {
                return self.undo_settings(change, wanted, present);
            }
            _ if self.is_of_partition_key(change) => {
                return refuse("its partitions are laid out by its keys, so those cannot be changed safely");
            }
            (Difference::CrawlerMark(_), _) => {
                return refuse("the mark is about its data, which a request cannot bring back");
            }
            _ if facts.has_own_schema || format != Some(TableFormat::Hive) => {
                return refuse(
                    "its writer keeps a schema of its own, as Delta, Hudi, Spark and Avro do; change it there",
                );
            }
            _ if is_of_type(change) => return self.may_change_column(change),
            (_, Some(Attribute::Serde)) => TableEdit::Serde,
            (_, Some(Attribute::Classification)) => TableEdit::Classification,
            (_, Some(Attribute::Location)) => {
                self.require_production().and_then(|()| self.require_named(change))?;
                self.repair.caution("No file is moved to the location.");
                TableEdit::Location
            }
            _ => return refuse("no request can undo it"),
        };
        let Difference::Set { before: AttributeValue::Text(wanted), .. } = &change.what else {
            return refuse("the model has no value for it");
        };
        if wanted.contains(MASK) {
            return refuse(MASKED);
        }
        self.repair.edits.push(edit(wanted.clone()));
        Ok(())
    }

    fn may_change_column(&self, change: &Change) -> Refusal {
        let needs_type =
            change.subject.column().is_some() && !matches!(change.what, Difference::Added { .. });
        match self.governed.element_at(&change.subject).and_then(|it| it.hive_type.as_deref()) {
            _ if !self.observed.facts.duplicates.is_empty() => {
                refuse("the table has two columns of one name")
            }
            None | Some("") if needs_type => refuse("the model gives it no `hive_type`"),
            Some(text) if text.contains(MASK) => refuse(MASKED),
            _ if change.what == (Difference::Removed { hive_type: None }) => {
                refuse("the model gives it no `hive_type`")
            }
            _ => self.require_named(change),
        }
    }

    fn undo_settings(&mut self, change: &Change, wanted: &ReadSettings, present: &ReadSettings) -> Refusal {
        let mut edits = Vec::new();
        for setting in wanted.changes_to(present) {
            let mut alone = wanted.clone();
            match setting.after {
                Some(value) => alone.insert(setting.key, value),
                None => alone.remove(setting.key),
            }
            // Taking back a projection that has grown would hide the newest partitions.
            if wanted.only_grows_to(&alone) && self.require_named(change).is_err() {
                continue;
            }
            match setting.before {
                Some(value) if value.contains(MASK) => return refuse(MASKED),
                Some(value) if value.contains("://") => self.require_production()?,
                _ => {}
            }
            edits.push(TableEdit::Setting(setting.key.into(), setting.before.map(Text::from)));
        }
        if edits.is_empty() {
            return refuse("the projection has only grown; adopt that, or name the table to take it back");
        }
        self.repair.edits.extend(edits);
        Ok(())
    }
}
