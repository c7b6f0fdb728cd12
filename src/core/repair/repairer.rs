//! What the repairs of all kinds of tables share.

use super::options::{Left, TableRepair};
use crate::core::audit::inputs::Inputs;
use crate::core::base::name::{Name, TableId};
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::diff::Change;
use crate::core::schema::edit::TableEdit;
use crate::core::schema::table::Table;

const NAME_IT: &str =
    "this is repaired only for a table or field that is named, since it does not change the files";
pub const MASKED: &str = "the model has only a masked value for it";
const OF_PRODUCTION: &str =
    "the model has production's names and locations for it, and this is an environment";

/// Why a change is not undone.
pub type Refusal = std::result::Result<(), String>;

pub fn refuse(why: &str) -> Refusal {
    Err(why.to_owned())
}

pub struct Repairer<'a> {
    pub inputs: &'a Inputs<'a>,
    pub governed: &'a Dataset,
    pub observed: &'a Table,
    pub name_in_glue: &'a TableId,
    /// Also what is waived, or not selected.
    pub all_drift: Vec<Change>,
    pub repair: TableRepair,
}

pub type CommentTexts = Vec<(Option<Name>, String)>;

impl Repairer<'_> {
    pub fn why_untouchable(&self) -> Option<&'static str> {
        let facts = &self.observed.facts;
        let differs = |attribute| self.all_drift.iter().any(|change| change.attribute() == Some(attribute));
        let reasons = [
            (
                self.observed.dataset.target.is_some(),
                "it is a link; repair the table that it points at, or create the link again",
            ),
            (facts.is_federated, "another catalog keeps it, and Glue only shows it"),
            (
                facts.view.as_ref().is_some_and(|it| it.dialects > 0),
                "Glue keeps this view by dialect, and each engine must replace its own",
            ),
            (facts.view.as_ref().is_some_and(|it| it.is_materialized), "it is a materialized view"),
            (
                facts.lacks_metadata_location,
                "it has lost its metadata_location; take that from `aws glue get-table-versions`",
            ),
            (differs(Attribute::Kind), "it is another kind of table now, and must be created again"),
            (
                differs(Attribute::TableFormat),
                "its table format changed, which takes more than an entry in Glue",
            ),
            (facts.sparse && facts.view.is_none(), "the export has no StorageDescriptor for it"),
        ];
        reasons.into_iter().find_map(|(applies, why)| applies.then_some(why))
    }

    /// A glob, or a whole database, names nothing.
    pub fn require_named(&self, change: &Change) -> Refusal {
        let mut named = self.inputs.scope.selectors().iter().filter_map(|selector| selector.exact());
        if named.any(|it| it.table().is_some() && change.subject.is_within(it)) {
            Ok(())
        } else {
            refuse(NAME_IT)
        }
    }

    pub fn require_production(&self) -> Refusal {
        if self.inputs.tables.environment().is_some() { refuse(OF_PRODUCTION) } else { Ok(()) }
    }

    pub fn note(&mut self, change: Change, result: Refusal) {
        match result {
            Ok(()) => self.repair.undone.push(change),
            Err(why) => self.repair.left.push(Left::of(&change, why)),
        }
    }

    pub fn add_comments(&mut self, comments: CommentTexts) {
        self.repair
            .edits
            .extend(comments.into_iter().map(|(column, text)| TableEdit::Comment(column, text.into())));
    }
}
