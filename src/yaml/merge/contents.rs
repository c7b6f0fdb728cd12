//! What a merged type file or `waivers.yaml` is to hold, and how a text is made to hold it.

use std::collections::HashMap;

use serde_json::Value;

use super::data::{choose, merge_data};
use super::order::merged_order;
use super::text::ParsedFile;
use crate::core::base::error::{Error, Result};
use crate::core::base::subject::Subject;
use crate::core::model::waiver::Waiver;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::Dataset;
use crate::yaml::edit::{edit_type, edit_waivers};
use crate::yaml::files::type_file::read_type;
use crate::yaml::files::waiver_file::{WAIVERS_KEY, read_waivers};
use crate::yaml::syntax::emit::Style;
use crate::yaml::syntax::owners::{KeyPath, child_keys};
use crate::yaml::syntax::tree::Node;

pub enum Contents {
    Type(Box<Dataset>),
    Waivers(Vec<Waiver>),
}

fn waiver_list<'f>(file: &'f ParsedFile<'_>) -> Option<&'f Node> {
    Some(&file.root.as_ref()?.entry(WAIVERS_KEY)?.value)
}

impl Contents {
    /// The entries on which the sides disagree are added to `conflicts`.
    pub fn merge(file: &str, sides: &[ParsedFile<'_>; 3], conflicts: &mut Vec<KeyPath>) -> Result<Self> {
        if sides.iter().any(|side| waiver_list(side).is_some()) {
            return merge_waivers(file, sides, conflicts).map(Self::Waivers);
        }
        let data = |side: &ParsedFile<'_>| read_type(file, side.text).map(|dataset| dataset.to_data());
        let base_text = sides[0].text;
        let base = (!base_text.trim().is_empty()).then(|| data(&sides[0])).transpose()?;
        let (ours, theirs) = (data(&sides[1])?, data(&sides[2])?);
        let merged: Value =
            merge_data([base.as_ref(), Some(&ours), Some(&theirs)], &mut Vec::new(), conflicts)
                .ok_or_else(|| Error::new("nothing is left of it"))?;
        let mut merged = read_type(file, &Style::default().block(&merged, 0))?;
        let sides = [read_type(file, sides[1].text)?, read_type(file, sides[2].text)?];
        follow_renames(&mut merged, &sides, conflicts);
        if base.is_some() {
            flag_reused_names(&read_type(file, base_text)?, &sides, conflicts);
        }
        Ok(Self::Type(Box::new(merged)))
    }

    /// `text`, edited to hold these contents.
    pub fn put_into(&self, file: &str, text: &str) -> Result<String> {
        match self {
            Self::Type(dataset) => edit_type(file, text, dataset, &[]),
            Self::Waivers(waivers) => edit_waivers(file, text, waivers),
        }
    }
}

/// One side may have renamed or deleted a field that the other side put into a key, or made the target of a
/// reference. Those follow `formerly`, and a key that is left naming nothing is a conflict.
fn follow_renames(merged: &mut Dataset, sides: &[Dataset; 2], conflicts: &mut Vec<KeyPath>) {
    let renames = merged.former_subjects();
    let renamed = |subject: &Subject| renames.iter().find_map(|(old, new)| subject.moved(old, new));
    let is_lost =
        |merged: &Dataset, subject: &Subject| !merged.has(subject) && sides.iter().any(|it| it.has(subject));
    for attribute in [Attribute::PrimaryKey, Attribute::PartitionKeys] {
        let is_primary = attribute == Attribute::PrimaryKey;
        let mut names = if is_primary {
            merged.meaning.primary_key.clone()
        } else {
            merged.partition_keys.clone().unwrap_or_default()
        };
        let (mut is_changed, path) = (false, vec![attribute.key().to_owned()]);
        for name in &mut names {
            let subject = merged.field_subject(name, &[]);
            if !is_lost(merged, &subject) {
                continue;
            }
            match renamed(&subject).as_ref().and_then(Subject::column) {
                Some(new) => (*name, is_changed) = (new.clone(), true),
                None if !conflicts.contains(&path) => conflicts.push(path.clone()),
                None => {}
            }
        }
        match (is_changed, is_primary) {
            (true, true) => merged.meaning.primary_key = names,
            (true, false) => merged.partition_keys = Some(names),
            (false, _) => {}
        }
    }
    let own_targets =
        merged.references().map(|(_, target)| target).filter(|it| it.is_within(&merged.subject()));
    let lost = own_targets.filter(|target| is_lost(merged, target));
    let moves: HashMap<_, _> = lost.filter_map(|target| Some((target.clone(), renamed(target)?))).collect();
    for element in merged.elements.iter_mut().flatten() {
        for (_, meaning) in element.meanings_mut() {
            if let Some(new) = meaning.references.as_ref().and_then(|target| moves.get(target)) {
                meaning.references = Some(new.clone());
            }
        }
    }
}

/// One side may have renamed a column and given its name to another. What the other side says under that name
/// is about the first column, so it must not merge into the second.
fn flag_reused_names(base: &Dataset, [ours, theirs]: &[Dataset; 2], conflicts: &mut Vec<KeyPath>) {
    let known = base.former_subjects();
    for (own, other) in [(ours, theirs), (theirs, ours)] {
        let shared = other.former_subjects();
        for rename in own.former_subjects().iter().filter(|it| !known.contains(it) && !shared.contains(it)) {
            let Some(name) = rename.0.column().filter(|_| own.has(&rename.0)) else { continue };
            let (key, mut paths) = (&other.meaning.primary_key, Vec::new());
            if key.contains(name) && *key != base.meaning.primary_key {
                paths.push(vec![Attribute::PrimaryKey.key().to_owned()]);
            }
            if other.element(name) != base.element(name) {
                paths.push(vec![Attribute::Elements.key().to_owned(), name.to_lower().as_str().to_owned()]);
            }
            paths.retain(|path| !conflicts.contains(path));
            conflicts.extend(paths);
        }
    }
}

/// A waiver merges whole, since its reason was given for its date.
fn merge_waivers(
    file: &str,
    sides: &[ParsedFile<'_>; 3],
    conflicts: &mut Vec<KeyPath>,
) -> Result<Vec<Waiver>> {
    let keys =
        sides.each_ref().map(|side| waiver_list(side).map(|list| child_keys(list, &[])).unwrap_or_default());
    let by_key = |side: usize| -> Result<HashMap<_, _>> {
        let waivers = read_waivers(file, sides[side].text)?;
        if waivers.len() != keys[side].len() {
            return Err(Error::new("its list is not written out"));
        }
        Ok(keys[side].iter().zip(waivers).collect())
    };
    let waivers = [by_key(0)?, by_key(1)?, by_key(2)?];
    let merge_one = |key: &String| {
        let on_conflict = || conflicts.push(vec![WAIVERS_KEY.to_owned(), key.clone()]);
        choose(waivers.each_ref().map(|side| side.get(key)), |a, b| a == b, on_conflict).cloned()
    };
    Ok(merged_order(&keys).into_iter().filter_map(merge_one).collect())
}
