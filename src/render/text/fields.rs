//! `fields`.

use std::io;

use super::line::{YELLOW, blank, heading, line, styled, table};
use crate::core::base::name::Text;
use crate::core::base::words::{count, grouped, shortened};
use crate::core::view::fields::{FieldList, FieldRow, RowMeaning};
use crate::render::text::line::DIM;
use crate::render::{Out, wording};

const LONGEST_TYPE: usize = 40;

pub fn fields(out: Out<'_>, list: &FieldList) -> io::Result<()> {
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
    line(format!("{}, {} governed", count(total, "field"), grouped(list.count(|row| row.governed))))
        .write(out)
}
