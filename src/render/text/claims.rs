//! What `set` and `annotate` did.

use std::io;

use super::edits::EditOptions;
use super::line::{BOLD, DIM, Line, YELLOW, line, styled, table, table_of_some};
use crate::core::annotate::{ClaimChange, ClaimReport};
use crate::core::base::words::{count, near_difference, shell_word, shortened};
use crate::core::outcome::{ClaimsWritten, TemplateWritten};
use crate::render::Out;

/// The values before and after, cut so that they still differ.
fn values(change: &ClaimChange) -> [String; 2] {
    let [before, after] = [&change.before, &change.after].map(|value| value.shown().unwrap_or_default());
    let most = if before.is_empty() || after.is_empty() { 60 } else { 140 };
    near_difference([&before, &after]).map(|text| shortened(&text, most))
}

fn change_row(change: &ClaimChange) -> Vec<Line> {
    let (attribute, [before, after]) = (change.attribute, values(change));
    let what = match (change.before.is_left_out(), change.after.is_left_out()) {
        (true, _) => line(format!("{attribute}: {after}")),
        (_, true) => line(format!("{attribute} removed")).styled(DIM, format!(" (was {before})")),
        _ => line(format!("{attribute}: {before} → {after}")),
    };
    vec![line(&change.subject), what]
}

pub fn written(out: Out<'_>, done: &ClaimsWritten, options: EditOptions) -> io::Result<()> {
    let (report, new) = (&done.report, &done.new_types);
    options.patch(out, &done.edits)?;
    if done.edits.is_empty() {
        let known = format!(": the model agrees on {}", count(report.unchanged, "claim"));
        return line(format!("Nothing to change{}.", if report.unchanged > 0 { &known } else { "" }))
            .write(out);
    }
    if !new.is_empty() {
        styled(BOLD, format!("{} {}", options.verb("Adopted", "adopt"), count(new.len(), "table")))
            .write(out)?;
        table_of_some(out, options.most(), new.iter().map(|(id, path)| vec![line(id), styled(DIM, path)]))?;
    }
    styled(BOLD, format!("{} {}", options.verb("Changed", "change"), count(report.changes.len(), "claim")))
        .write(out)?;
    table_of_some(out, options.most(), report.changes.iter().map(change_row))?;
    if options.dry_run {
        return Ok(());
    }
    line(format!("Changed {}; review and commit.", count(done.edits.len(), "file"))).write(out)
}

/// Every row is listed, since each needs a decision.
pub fn not_applied(out: Out<'_>, report: &ClaimReport) -> io::Result<()> {
    if !report.kept.is_empty() {
        let title = format!("Kept {} where the model says something else", count(report.kept.len(), "claim"));
        styled(BOLD, title).then("; --overwrite takes the file's").write(out)?;
        let row = |change: &ClaimChange| {
            let [kept, offered] = values(change);
            let what = format!("{}: kept `{kept}`, not `{offered}`", change.attribute);
            vec![styled(DIM, &change.place), line(&change.subject), line(what)]
        };
        table(out, 2, report.kept.iter().map(row))?;
    }
    if !report.unmatched.is_empty() {
        styled(BOLD, format!("{} matched nothing", count(report.unmatched.len(), "row"))).write(out)?;
        let rows = report.unmatched.iter();
        table(
            out,
            2,
            rows.map(|row| vec![styled(DIM, &row.place), line(&row.subject), styled(YELLOW, &row.why)]),
        )?;
    }
    Ok(())
}

pub fn template(out: Out<'_>, done: &TemplateWritten) -> io::Result<()> {
    let TemplateWritten { file, tables, fields } = done;
    line(format!("Wrote {file}: {}, {}", count(*tables, "table"), count(*fields, "field"))).write(out)?;
    line(format!("Next: fill it in, then run `purport annotate {}`", shell_word(file))).write(out)
}
