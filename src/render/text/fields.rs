//! `fields`.

use std::io;

use super::line::{YELLOW, blank, heading, line, styled, table};
use crate::core::base::name::Text;
use crate::core::base::words::{count, grouped, joined, shortened};
use crate::core::view::fields::{FieldList, FieldRow, RowMeaning};
use crate::render::text::line::DIM;
use crate::render::{Out, wording};

const LONGEST_TYPE: usize = 40;

/// What the list cannot show.
pub fn limits(list: &FieldList, is_of_unread: bool) -> Vec<String> {
    let window = list.window.as_ref().filter(|_| is_of_unread).map(|window| {
        format!(
            "This rests on the queries of {} from {} to {} in the workgroups {}, and on the recorded jobs. \
             Other workgroups and other engines may read these fields, and `purport impact` shows the views that do.",
            count(window.days, "day"),
            window.from.date_naive(),
            window.until.date_naive(),
            joined(&window.workgroups)
        )
    });
    window.into_iter().chain(list.follows_only_views.then(|| wording::ONLY_VIEWS.to_owned())).collect()
}

pub fn fields(out: Out<'_>, list: &FieldList, is_of_unread: bool) -> io::Result<()> {
    let total = list.count(|_| true);
    let row = |(subject, row): (String, &FieldRow)| {
        let state = match (row.defined, row.governed) {
            _ if row.excluded => styled(DIM, "excluded"),
            (true, _) => line("defined"),
            (_, true) => line("governed"),
            _ => styled(YELLOW, "ungoverned"),
        };
        let RowMeaning { owner, declared, sensitivity, .. } = &*row.meaning;
        vec![
            line(subject),
            line(shortened(&row.hive_type, LONGEST_TYPE)),
            state,
            line(
                declared
                    .as_ref()
                    .map(Text::to_string)
                    .or_else(|| sensitivity.as_ref().map(wording::inherited))
                    .unwrap_or_default(),
            ),
            line(owner.as_ref().map(wording::owner).unwrap_or_default()),
            line(row.queries.map(|number| grouped(number as usize)).unwrap_or_default()),
            line(wording::guesses(&row.guesses)),
        ]
    };
    if total > 0 {
        let if_any = |title, has: fn(&FieldRow) -> bool| if list.count(has) > 0 { title } else { "" };
        let head = heading(&[
            "field",
            "type",
            "in the model",
            if_any("sensitivity", |row| row.meaning.sensitivity.is_some()),
            if_any("owner", |row| row.meaning.owner.is_some()),
            if_any("queries", |row| row.queries.is_some()),
            if_any("looks like", |row| !row.guesses.is_empty()),
        ]);
        table(out, 0, [head].into_iter().chain(list.rows().map(row)))?;
        blank(out)?;
    }
    if list.doubts().next().is_some() {
        styled(YELLOW.bold(), "Not fully known").write(out)?;
        table(out, 2, list.doubts().map(|(id, why)| vec![line(id), styled(DIM, shortened(why, 200))]))?;
        blank(out)?;
    }
    limits(list, is_of_unread).iter().try_for_each(|note| styled(YELLOW, note).write(out))?;
    line(format!("{}, {} governed", count(total, "field"), grouped(list.count(|row| row.governed))))
        .write(out)
}
