//! What CI systems read. Catalog and model text stays text in each format.

mod annotation;
mod comment;
mod github;
mod gitlab;
mod junit;
mod markdown;

use std::io;

use crate::core::outcome::Audited;
use crate::core::review::Review;
use crate::render::Out;

pub use self::annotation::{Format, Options};

pub fn report(out: Out<'_>, audited: &Audited, options: Options) -> io::Result<()> {
    let command = if audited.catalog.is_some() { "audit" } else { "check" };
    let entries = || annotation::of_report(audited, options);
    match options.format {
        Format::Markdown => markdown::report(command, audited, options).write(out),
        Format::Github => github::write(out, &entries()),
        Format::Gitlab => gitlab::write(out, &entries(), &audited.folder),
        Format::Junit => junit::write(out, &entries(), command),
    }
}

pub fn review(out: Out<'_>, review: &Review, options: Options) -> io::Result<()> {
    let entries = || annotation::of_review(review, options);
    match options.format {
        Format::Markdown => markdown::review(review, options).write(out),
        Format::Github => github::write(out, &entries()),
        Format::Gitlab => gitlab::write(out, &entries(), &review.folder),
        Format::Junit => junit::write(out, &entries(), "review"),
    }
}
