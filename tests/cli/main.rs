//! The product as its users run it. One test binary, since each one costs a link.

mod common;
mod setup;
