//! `check`: the model by itself, and the slips of typing that leave a type valid and say less than was meant.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::app::load::stored_model::StoredModel;
use crate::app::load::stored_text::StoredText;
use crate::app::load::workspace::Workspace;
use crate::core::adopt::PeoplesText;
use crate::core::audit::check_model;
use crate::core::audit::result::FindingLimits;
use crate::core::base::error::Result;
use crate::core::base::memo::remembered;
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::base::words::{count, shortened};
use crate::core::catalog::Catalog;
use crate::core::model::ModelSource;
use crate::core::model::files::POLICY_FILE;
use crate::core::outcome::Audited;
use crate::core::rules::finding::Anchor;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::table::TableSource;
use crate::store::Section;
use crate::yaml;

const MOST_HINTS: usize = 20;

pub fn check(workspace: &Workspace<'_>, limits: FindingLimits) -> Result<Audited> {
    let models = workspace.models();
    let (everything, console) = (Scope::default(), models.context.console);
    let model = models.load(models.current()?, &everything)?;
    let version = models.version_of(&model.files)?;
    model.policy().why_nothing_is_personal().iter().for_each(|why| console.warn(why));
    typing_hints(workspace, &model)?.iter().for_each(|hint| console.warn(hint));
    let mut result = check_model(&model, models.context.now(), limits, console)?;
    model.locate(&mut result.findings)?;
    Ok(Audited {
        plan: None,
        result,
        digests: None,
        governed_branch: models.policy.governed_branch.clone(),
        model: version,
        catalog: None,
        caveats: Vec::new(),
        types: model.index().ids().len(),
        folder: models.folder.to_owned(),
    })
}

/// What may be mistyped in one type file.
#[derive(Default, Serialize, Deserialize)]
struct Slips {
    /// The line of each definition that a `#` seems to cut short, and the text that is lost.
    cut_definitions: Vec<(usize, String)>,
    /// The descriptions that stand in for a definition and are not the table's, each with its line.
    descriptions: Vec<(Subject, String, usize)>,
}

fn slips_in(
    model: &StoredModel<'_>,
    id: &TableId,
    observed: Option<ObjectId>,
    tables: &dyn TableSource,
) -> Result<Slips> {
    let Some(governed) = model.read(id)? else { return Ok(Slips::default()) };
    let (dataset, mut slips) = (&governed.dataset, Slips::default());
    let is_undefined =
        |subject: &Subject| dataset.meaning_at(subject).is_none_or(|it| it.definition.is_none());
    let mut descriptions =
        Vec::from_iter(dataset.descriptions().filter(|(subject, _)| is_undefined(subject)));
    match observed {
        _ if descriptions.is_empty() => {}
        Some(content) => {
            let table = tables.read(id, content, &model.policy().parameters)?;
            let said = BTreeSet::from_iter(table.dataset.descriptions());
            descriptions.retain(|description| !said.contains(description));
        }
        // `adopt` always writes `kind`, so these came from a catalog that this clone cannot ask.
        None if dataset.kind.is_some() => descriptions.clear(),
        None => {}
    }
    let (text, _) = model.files.read_listed(&governed.file)?;
    // Most files need no second parse.
    if descriptions.is_empty() && !text.contains(" #") {
        return Ok(slips);
    }
    let locator = yaml::Locator::new(&text);
    slips.cut_definitions = locator.cut_definitions();
    for (subject, text) in descriptions {
        let line = locator.line(&subject, Anchor::Key(Attribute::Description));
        slips.descriptions.push((subject, text.to_owned(), line));
    }
    Ok(slips)
}

fn typing_hints(workspace: &Workspace<'_>, model: &StoredModel<'_>) -> Result<Vec<String>> {
    let snapshots = workspace.snapshots();
    let (has_snapshots, tables) = (snapshots.exist()?, snapshots.tables());
    let catalog =
        if has_snapshots { snapshots.catalog_with_caveats(None)?.catalog } else { Catalog::default() };
    let of_files = Vec::from_iter(model.index().files()).into_par_iter().map(|(id, file)| {
        let observed = catalog.content(id);
        let memo = file.content.and(model.files.memo(Section::Lines));
        let slips =
            remembered(memo, &("slips", file.content, observed), || slips_in(model, id, observed, &tables))?;
        Ok((id, file, slips))
    });
    let of_files = of_files.collect::<Result<Vec<_>>>()?;
    // A description that an older snapshot had is drift, and no slip.
    let mut typed = None;
    if has_snapshots {
        let texts = of_files.iter().map(|(id, _, slips)| {
            (
                *id,
                Vec::from_iter(
                    slips.descriptions.iter().map(|(subject, text, _)| (subject.clone(), text.as_str())),
                ),
            )
        });
        let stored = StoredText { files: &model.files, tables: &tables, branch: snapshots.branch()? };
        typed = Some(stored.never_in_catalog(texts.collect())?);
    }
    let cut = |path: &str, (line, lost): &(usize, String)| {
        format!(
            "{path}:{line}: YAML reads `{}` as a comment; if it is part of the definition, put the whole text in quotes",
            shortened(lost, 40)
        )
    };
    let policy = model.files.text(POLICY_FILE)?.unwrap_or_default();
    let mut hints =
        Vec::from_iter(yaml::Locator::new(&policy).cut_definitions().iter().map(|it| cut(POLICY_FILE, it)));
    for (_, file, slips) in &of_files {
        hints.extend(slips.cut_definitions.iter().map(|it| cut(&file.path, it)));
        for (subject, _, line) in &slips.descriptions {
            if typed.as_ref().is_none_or(|typed| typed.contains(subject)) {
                hints.push(format!(
                    "{}:{line}: `description` is the catalog's own text, and no snapshot has this one; did you mean `definition`?",
                    file.path
                ));
            }
        }
    }
    if hints.len() > MOST_HINTS {
        let more = hints.split_off(MOST_HINTS).len();
        hints.push(format!("and {} like these", count(more, "more line")));
    }
    Ok(hints)
}
