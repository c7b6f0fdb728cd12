//! Turns outcomes into text, JSON and the other formats. Nothing here computes a fact.

pub mod agent;
pub mod ci;
pub mod csv;
pub mod digest;
pub mod export;
pub mod html;
pub mod json;
pub mod mermaid;
pub mod text;
mod wording;

use std::io;

pub type Out<'a> = &'a mut dyn io::Write;
