//! What `init`, `adopt`, `rename` and `waive` did to files.

use std::io;

use similar::{ChangeTag, TextDiff};

use super::line::{
    BOLD, CYAN, DIM, GREEN, Line, PLAIN, RED, YELLOW, blank, line, styled, table, table_of_some,
};
use super::snapshots::MOST_ROWS;
use crate::core::base::subject::Subject;
use crate::core::base::words::some_of;
use crate::core::base::words::{count, joined, printable, shortened};
use crate::core::model::edit::Decision;
use crate::core::model::files::FileEdit;
use crate::core::model::policy::Policy;
use crate::core::model::waiver::Waiver;
use crate::core::outcome::Renewal;
use crate::core::outcome::Renewed;
use crate::core::outcome::{Adopted, Initialised, Waived};
use crate::core::schema::diff::Change;
use crate::core::schema::series::Series;
use crate::render::Out;

#[derive(Debug, Clone, Copy)]
pub struct EditOptions {
    pub dry_run: bool,
    pub verbose: bool,
}

impl EditOptions {
    pub fn most(self) -> usize {
        if self.verbose { usize::MAX } else { MOST_ROWS }
    }

    /// `Wrote`, or `Would write`.
    pub fn verb(self, done: &str, to_do: &str) -> String {
        if self.dry_run { format!("Would {to_do}") } else { done.to_owned() }
    }

    pub fn patch(self, out: Out<'_>, edits: &[FileEdit]) -> io::Result<()> {
        if self.dry_run && !edits.is_empty() { patch(out, edits).and_then(|()| blank(out)) } else { Ok(()) }
    }
}

/// A unified diff.
pub fn patch(out: Out<'_>, edits: &[FileEdit]) -> io::Result<()> {
    for edit in edits {
        for (mark, side, text) in [("---", "a", &edit.before), ("+++", "b", &edit.after)] {
            let path = if text.is_some() { format!("{side}/{}", edit.path) } else { "/dev/null".to_owned() };
            styled(BOLD, format!("{mark} {path}")).write(out)?;
        }
        let diff = TextDiff::from_lines(
            edit.before.as_deref().unwrap_or_default(),
            edit.after.as_deref().unwrap_or_default(),
        );
        for hunk in diff.unified_diff().iter_hunks() {
            styled(CYAN, hunk.header()).write(out)?;
            for change in hunk.iter_changes() {
                let style = match change.tag() {
                    ChangeTag::Delete => RED,
                    ChangeTag::Insert => GREEN,
                    ChangeTag::Equal => PLAIN,
                };
                // Tabs and trailing spaces must stay as they are for the patch to apply.
                let text = itertools::join(
                    change.value().trim_end_matches(['\r', '\n']).split('\t').map(printable),
                    "\t",
                );
                let end = if change.value().ends_with("\r\n") { "\r" } else { "" };
                writeln!(out, "{style}{}{text}{style:#}{end}", change.tag())?;
                if change.missing_newline() {
                    writeln!(out, "\\ No newline at end of file")?;
                }
            }
        }
    }
    Ok(())
}

pub fn renewed(out: Out<'_>, files: &[Renewed]) -> io::Result<()> {
    if files.is_empty() {
        return line("There is no CI script or job to renew; `purport init` writes them.").write(out);
    }
    let row = |Renewed { path, outcome }: &Renewed| match outcome {
        Renewal::Current => vec![styled(DIM, "current"), line(path)],
        Renewal::Replaced => vec![line("renewed"), line(path)],
        Renewal::Changed => vec![
            styled(YELLOW, "kept"),
            line(path),
            line(format!(
                "it has changes of yours: carry them over to {path}.new, and move that in its place"
            )),
        ],
    };
    table(out, 0, files.iter().map(row))
}

pub fn initialised(out: Out<'_>, done: &Initialised) -> io::Result<()> {
    let repository = if done.created_repository { ", in a new git repository" } else { "" };
    line(format!("Set up {}{repository}", done.folder)).write(out)?;
    let lists =
        [("wrote", &done.written), ("kept", &done.kept)].into_iter().filter(|(_, files)| !files.is_empty());
    table(out, 2, lists.map(|(verb, files)| vec![styled(DIM, verb), line(joined(files))]))?;
    line("Next: aws glue get-tables --database-name NAME | purport import -").write(out)
}

pub fn adopted(
    out: Out<'_>,
    done: &Adopted,
    policy: &Policy,
    is_update: bool,
    options: EditOptions,
) -> io::Result<()> {
    options.patch(out, &done.edits)?;
    adoption(out, done, policy, options)?;
    if !done.edits.is_empty() {
        return if options.dry_run {
            Ok(())
        } else {
            line(format!("Changed {}; review and commit.", count(done.edits.len(), "file"))).write(out)
        };
    }
    let governed = count(done.already_governed, "table");
    match (is_update, done.already_governed) {
        (false, 1..) => line(format!(
            "Nothing to adopt: {governed} governed already. --update accepts drift into existing types."
        ))
        .write(out),
        _ => line("Nothing to change.").write(out),
    }
}

fn series(out: Out<'_>, all: &[Series], policy: &Policy) -> io::Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    styled(BOLD, "These look like series, whose tables come and go").write(out)?;
    let row = |series: &Series| {
        let note = match &series.others[..] {
            [] => String::new(),
            others => format!("the pattern also matches {}", some_of(others, 3)),
        };
        vec![
            line(&series.pattern),
            line(count(series.tables, "table")),
            line(series.kind),
            styled(YELLOW, note),
        ]
    };
    table(out, 2, all.iter().map(row))?;
    let place = if policy.exclude.is_empty() { "put this line in" } else { "add these to `exclude` in" };
    line(format!("  Each table that goes would be an error. To leave them out, {place} purport.yaml, and keep no types for them:")).write(out)?;
    let patterns = itertools::join(all.iter().map(|series| format!("\"{}\"", series.pattern)), ", ");
    line(format!("  exclude: [{patterns}]")).write(out)
}

/// The lists that `adopt` and `propose` share.
pub fn adoption(out: Out<'_>, done: &Adopted, policy: &Policy, options: EditOptions) -> io::Result<()> {
    let mut section = |title: String, rows: &mut dyn Iterator<Item = Vec<Line>>, length: usize| {
        if length == 0 {
            return Ok(());
        }
        styled(BOLD, title).write(out)?;
        let shown: Vec<_> = rows.take(options.most()).collect();
        table_of_some(
            out,
            options.most(),
            (0..length).map(|index| shown.get(index).cloned().unwrap_or_default()),
        )
    };
    let (new, approximated) = (&done.new_types, &done.approximations);
    let title = format!("{} {}", options.verb("Adopted", "adopt"), count(new.len(), "table"));
    section(title, &mut new.iter().map(|(id, path)| vec![line(id), styled(DIM, path)]), new.len())?;
    let personal = &done.with_personal_data;
    let rows =
        &mut personal.iter().map(|it| vec![line(&it.subject), line(it.describe(&policy.sensitivities))]);
    section("Personal data in the adopted tables".to_owned(), rows, personal.len())?;
    let rows = &mut approximated.iter().map(|finding| vec![line(&finding.subject), line(&finding.message)]);
    section("Approximated".to_owned(), rows, approximated.len())?;
    let (kept, accepted): (Vec<_>, Vec<_>) =
        done.decisions.iter().partition(|(_, decision)| matches!(decision, Decision::Kept(_)));
    let row = |(change, decision): &&(Change, Decision)| {
        let note = match decision {
            Decision::Accepted => String::new(),
            Decision::Unconfirmed(subject) if *subject == change.subject => {
                "now unconfirmed: check its meaning".to_owned()
            }
            Decision::Unconfirmed(subject) => format!("{subject} is now unconfirmed: check its meaning"),
            Decision::Kept(why) => format!("kept: {why}"),
        };
        vec![line(&change.subject), line(change.describe(&policy.sensitivities)), styled(YELLOW, note)]
    };
    section(
        format!("{} {}", options.verb("Accepted", "accept"), count(accepted.len(), "change")),
        &mut accepted.iter().map(row),
        accepted.len(),
    )?;
    section(
        "Gone from the catalog and kept in the model; --prune removes these too".to_owned(),
        &mut kept.iter().map(row),
        kept.len(),
    )?;
    section(
        "Not adopted, since the model has renamed them; name one to adopt it anyway".to_owned(),
        &mut done.renamed_away.iter().map(|(old, new)| vec![line(old), styled(DIM, format!("now {new}"))]),
        done.renamed_away.len(),
    )?;
    series(out, &done.series, policy)?;
    if done.pinned > 0 {
        styled(
            BOLD,
            format!(
                "{} the format, read settings or query of {}",
                options.verb("Pinned", "pin"),
                count(done.pinned, "type")
            ),
        )
        .write(out)?;
    }
    if let Some(format) = done.new_format {
        styled(BOLD, format!("{} `format: {format}` in purport.yaml", options.verb("Set", "set")))
            .then("; an older purport will ask to be upgraded")
            .write(out)?;
    }
    if done.inner_fields_listed > 0 {
        styled(
            BOLD,
            format!("{} {}", options.verb("Listed", "list"), count(done.inner_fields_listed, "inner field")),
        )
        .write(out)?;
    }
    Ok(())
}

pub fn renamed(
    out: Out<'_>,
    old: &Subject,
    new: &Subject,
    edits: &[FileEdit],
    options: EditOptions,
) -> io::Result<()> {
    if edits.is_empty() {
        return line(format!("Nothing to change: {old} is renamed to {new} already.")).write(out);
    }
    options.patch(out, edits)?;
    line(format!("{} {old} to {new}", options.verb("Renamed", "rename"))).write(out)?;
    let what = |edit: &FileEdit| match (&edit.before, &edit.after) {
        (None, _) => "new",
        (_, None) => "deleted",
        _ => "changed",
    };
    table(out, 2, edits.iter().map(|edit| vec![styled(DIM, what(edit)), line(&edit.path)]))
}

pub fn waived(out: Out<'_>, done: &Waived, options: EditOptions) -> io::Result<()> {
    options.patch(out, &done.edits)?;
    if done.edits.is_empty() {
        return line("Nothing to change in waivers.yaml.").write(out);
    }
    let (verb, waivers) = match done.removed.is_empty() {
        true => (options.verb("Wrote", "write"), &done.added),
        false => (options.verb("Removed", "remove"), &done.removed),
    };
    line(format!("{verb} {} in waivers.yaml", count(waivers.len(), "waiver"))).write(out)?;
    let row = |waiver: &Waiver| {
        let evidence = match &waiver.observed {
            Some(observed) => format!("as long as it finds `{}`", shortened(observed, 40)),
            None if waiver.subject.exact().is_none() => "whatever is observed, now and later".to_owned(),
            None => String::new(),
        };
        let until = waiver.until.map_or_else(|| "no expiry".to_owned(), |until| format!("until {until}"));
        vec![line(waiver.rule), line(&waiver.subject), styled(DIM, until), styled(DIM, evidence)]
    };
    table_of_some(out, options.most(), waivers.iter().map(row))?;
    if done.replaced.is_empty() {
        return Ok(());
    }
    let (verb, older) = (options.verb("Replaced", "replace"), count(done.replaced.len(), "earlier waiver"));
    line(format!("{verb} the reason and date of {older}:")).write(out)?;
    let with_reason = |waiver: &Waiver| {
        let mut cells = row(waiver);
        cells.insert(3, line(format!("\"{}\"", printable(&waiver.reason))));
        cells
    };
    table_of_some(out, options.most(), done.replaced.iter().map(with_reason))
}
