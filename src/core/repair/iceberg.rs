//! Repairs an Iceberg table through Athena, since Glue's columns are only a copy of its own.

use std::collections::BTreeMap;

use super::comments::comment_left;
use super::ddl;
use super::repairer::{CommentTexts, Refusal, Repairer, refuse};
use crate::core::base::name::Name;
use crate::core::base::secrets::MASK;
use crate::core::schema::dataset::Element;
use crate::core::schema::diff::{Change, Difference};
use crate::core::schema::edit::{ColumnEdit, TableEdit};
use crate::core::schema::hive::HiveType;

impl Repairer<'_> {
    pub fn iceberg(&mut self, drift: Vec<Change>, comments: CommentTexts) {
        let mut texts = BTreeMap::new();
        for (column, text) in comments {
            match column {
                Some(column) => drop(texts.insert(column, text)),
                None => self.repair.left.push(comment_left(
                    self.governed.subject(),
                    "Athena cannot set that of an Iceberg table",
                )),
            }
        }
        for change in drift {
            let result = self.undo_in_iceberg(&change, &mut texts);
            self.note(change, result);
        }
        let present = self
            .observed
            .dataset
            .elements()
            .iter()
            .map(|it| ColumnEdit { name: it.name.clone(), hive_type: None });
        let mut columns = Vec::from_iter(present);
        for Change { subject, what, .. } in &self.repair.undone {
            let Some(name) = subject.column().cloned() else { continue };
            let hive_type = self.governed.type_at(subject).map(|it| it.to_string().into());
            match what {
                Difference::Added { .. } => columns.retain(|it| it.name != name),
                Difference::Removed { .. } => columns.push(ColumnEdit { name, hive_type }),
                Difference::Renamed { to } => columns
                    .iter_mut()
                    .filter(|it| Some(&it.name) == to.column())
                    .for_each(|it| it.name = name.clone()),
                _ => columns
                    .iter_mut()
                    .filter(|it| it.name == name)
                    .for_each(|it| it.hive_type.clone_from(&hive_type)),
            }
        }
        if !self.repair.undone.is_empty() {
            self.repair.edits.push(TableEdit::Columns(columns));
        }
        for (name, text) in texts {
            let hive_type = self.observed.dataset.element(&name).and_then(Element::parsed_type);
            if let Err(why) = self.change_column(&name, &name, hive_type, Some(text)) {
                self.repair.left.push(comment_left(self.governed.field_subject(&name, &[]), &why));
            }
        }
    }

    fn undo_in_iceberg(&mut self, change: &Change, comments: &mut BTreeMap<Name, String>) -> Refusal {
        let Some(name) = change.subject.column().filter(|_| change.subject.inner().is_empty()) else {
            return refuse(
                "Iceberg keeps this in its own metadata, where Athena cannot change it; change it with Spark",
            );
        };
        let is_renamed =
            |it: &Change| it.subject == change.subject && matches!(it.what, Difference::Renamed { .. });
        // Dropping what was only renamed would lose its values for good.
        let is_other_half = |other: &Change| match (&change.what, &other.what) {
            (Difference::Added { hive_type: one, .. }, Difference::Removed { hive_type: two })
            | (Difference::Removed { hive_type: one }, Difference::Added { hive_type: two, .. }) => {
                other.subject.inner().is_empty()
                    && one.as_ref().zip(two.as_ref()).is_none_or(|(one, two)| one.joins_with(two))
            }
            _ => false,
        };
        if let Some(other) = self.all_drift.iter().find(|other| is_other_half(other)) {
            return Err(format!(
                "with {}, this may be a rename; undo it with Athena's CHANGE COLUMN, which keeps the values",
                other.subject
            ));
        }
        match &change.what {
            Difference::Retyped { before, after } if !after.widens_to(before) => {
                refuse("Iceberg lets a type only widen")
            }
            Difference::Retyped { .. } if self.all_drift.iter().any(is_renamed) => {
                refuse("it was renamed too; repair again once it has its name back")
            }
            Difference::Renamed { .. } if !self.observed.facts.swapped_names.is_empty() => {
                refuse("its columns have swapped names, which takes a third name to undo")
            }
            Difference::Retyped { before, .. } => {
                self.require_named(change)?;
                self.change_column(name, name, Some(before.clone()), comments.remove(name))
            }
            Difference::Renamed { to } => {
                self.require_named(change)?;
                let present = to.column().unwrap_or(name);
                self.change_column(present, name, self.observed.dataset.type_at(to), None)
            }
            Difference::Removed { hive_type } => {
                self.require_named(change)?;
                let column = hive_type
                    .as_ref()
                    .and_then(|it| ddl::column(name, it, None))
                    .ok_or("its type cannot be written in Athena's DDL")?;
                self.repair.caution(
                    "A column that is added again is empty: Iceberg does not bring its values back.",
                );
                self.alter(&format!("ADD COLUMNS ({column})"));
                Ok(())
            }
            Difference::Added { .. } => {
                self.require_named(change)?;
                comments.remove(name);
                self.repair
                    .caution("A dropped column's values stay in the files, and can no longer be queried.");
                self.alter(&ddl::drop_column(name));
                Ok(())
            }
            _ => refuse("no statement can undo it"),
        }
    }

    /// The statement replaces the comment too, so the present one is repeated unless there is a new one.
    fn change_column(
        &mut self,
        from: &Name,
        to: &Name,
        hive_type: Option<HiveType>,
        comment: Option<String>,
    ) -> Refusal {
        let present = self.observed.dataset.element(from).and_then(|it| it.description.as_deref());
        if comment.is_none() && present.is_some_and(|text| text.contains(MASK)) {
            return refuse("its comment holds a secret, which the statement would have to repeat");
        }
        let column = hive_type.and_then(|it| ddl::column(to, &it, comment.as_deref().or(present)));
        self.alter(&ddl::change_column(from, &column.ok_or("its type cannot be written in Athena's DDL")?));
        self.repair.edits.extend(
            (from.as_str() != to.as_str()).then(|| TableEdit::Rename { from: from.clone(), to: to.clone() }),
        );
        self.repair.edits.extend(comment.map(|text| TableEdit::Comment(Some(to.clone()), text.into())));
        Ok(())
    }

    fn alter(&mut self, action: &str) {
        self.repair.statements.push(ddl::alter_table(self.name_in_glue, action));
    }
}
