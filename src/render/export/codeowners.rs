//! A CODEOWNERS file, in the syntax that GitHub and GitLab share. In both, the last matching line wins.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::common::{GENERATED, omission};
use crate::core::base::owner::Owner;
use crate::core::base::selector::Selector;
use crate::core::model::files::MODEL_FOLDER;
use crate::core::schema::attribute::Attribute;
use crate::core::view::export::{
    ExportContents, ExportFile, ExportFormat, ExportedTable, LARGEST_CODEOWNERS, Omission,
};

pub static CODEOWNERS: ExportFormat = ExportFormat {
    word: "codeowners",
    never_carries: "everything but the owners of tables",
    reads_catalog: false,
    names_catalogs: false,
    table,
    indexes: |contents| vec![file(contents)],
};

fn table(table: &ExportedTable<'_>, omissions: &mut Vec<Omission>) -> Vec<ExportFile> {
    omissions.clear();
    let owner = table.view.owner();
    if owner.is_some_and(|owner| table.policy.contact_of(owner).is_none()) {
        omissions.push(omission(
            &table.dataset.subject(),
            Attribute::Owner,
            "`contacts` in purport.yaml lacks it",
        ));
    }
    // On a shared line, the field's owner could approve any change to the table.
    let others =
        table.dataset.meanings().filter(|(_, it)| it.owner.as_ref().is_some_and(|own| Some(own) != owner));
    omissions.extend(others.map(|(field, _)| {
        omission(&field, Attribute::Owner, "it owns only a field, and a host knows only files")
    }));
    Vec::new()
}

/// Both hosts take `\ ` for a space. They have no common escape for other special characters, so `?` matches those.
fn escaped(path: &str) -> String {
    let each = |c: char| match c {
        ' ' => "\\ ".to_owned(),
        _ if c.is_alphanumeric() || "/._-%~+".contains(c) => c.to_string(),
        _ => "?".to_owned(),
    };
    path.chars().map(each).collect()
}

/// Where `adopt` will put the tables that `selector` matches. Returns `None` for a name that it would encode.
fn pattern(selector: &Selector) -> Option<String> {
    let names =
        Vec::from_iter(selector.spelling().steps().iter().filter_map(|step| Some(step.name()?.as_str())));
    let is_plain = |name: &&str| {
        name.chars().all(|c| c.is_ascii_alphanumeric() || "_-*".contains(c)) && !name.contains("**")
    };
    names.iter().all(is_plain).then(|| format!("{}/{}.yaml", names[0], names.get(1).unwrap_or(&"*")))
}

fn file(contents: &ExportContents<'_>) -> ExportFile {
    let (policy, root) = (contents.policy, escaped(contents.folder));
    // No line is written without a contact, since it would lift the approval that an earlier line asks for.
    let contact = |owner: Option<&Owner>| policy.contact_of(owner?);
    let mut lines = vec![format!("# {GENERATED}")];
    for entry in policy.defaults.iter() {
        let Some(contact) = contact(entry.owner.as_ref()) else { continue };
        lines.extend(
            entry
                .selectors
                .iter()
                .filter(|selector| !selector.is_for_fields())
                .filter_map(pattern)
                .map(|it| format!("/{root}{MODEL_FOLDER}/{it} {contact}")),
        );
    }
    let of_defaults = lines.len();
    let files = contents.tables.iter().map(|table| (table.file, contact(table.owner)));
    let line =
        |path: &str, wildcard: &str, contact: &str| format!("/{root}{}{wildcard} {contact}", escaped(path));
    lines.extend(files.clone().filter_map(|(file, contact)| Some(line(file, "", contact?))));
    if lines.iter().map(|line| line.len() + 1).sum::<usize>() > LARGEST_CODEOWNERS {
        // Each folder goes to the contact that has most of it, and only the other files keep their lines.
        lines.truncate(of_defaults);
        let by_folder = files.into_group_map_by(|(file, _)| file.rsplit_once('/').unwrap_or_default().0);
        for (folder, files) in BTreeMap::from_iter(by_folder) {
            let counts = files.iter().map(|(_, contact)| *contact).counts();
            let usual =
                counts.iter().max_by_key(|(contact, count)| (**count, **contact)).and_then(|(it, _)| *it);
            let usual = usual.filter(|_| !counts.contains_key(&None));
            lines.extend(usual.map(|contact| line(folder, "/*", contact)));
            let others = files.into_iter().filter(|(_, contact)| *contact != usual);
            lines.extend(others.filter_map(|(file, contact)| Some(line(file, "", contact?))));
        }
    }
    ExportFile { path: "CODEOWNERS".to_owned(), text: lines.join("\n") + "\n", yaml: None }
}
