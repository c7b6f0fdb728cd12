//! Parses the inputs of one import, and explains why one does not parse.

use std::io::BufRead;

use serde::de::DeserializeSeed;

use super::collector::Collector;
use super::envelope::Document;
use super::options::Options;
use super::wrong_input::USE_GET_TABLES;
use crate::core::base::error::{Error, Result};
use crate::core::catalog::observe::Export;

pub struct ExportReader<'a> {
    collector: Collector<'a>,
}

impl<'a> ExportReader<'a> {
    pub fn new(options: Options<'a>) -> Self {
        Self { collector: Collector::new(options) }
    }

    pub fn read_json(&mut self, file: &str, text: &str) -> Result<()> {
        self.json_documents(file, serde_json::Deserializer::from_str(text))
    }

    /// Slower than `read_json`, for input too large to hold.
    pub fn stream_json(&mut self, file: &str, reader: impl BufRead) -> Result<()> {
        self.json_documents(file, serde_json::Deserializer::from_reader(reader))
    }

    fn json_documents<'de>(
        &mut self,
        file: &str,
        mut parser: serde_json::Deserializer<impl serde_json::de::Read<'de>>,
    ) -> Result<()> {
        file.clone_into(&mut self.collector.file);
        // `end` only peeks, so it also tells whether a stream holds another document.
        while parser.end().is_err() {
            let parsed = Document { collector: &mut self.collector, array: None }.deserialize(&mut parser);
            parsed.map_err(|error| {
                let fault = match error.classify() {
                    serde_json::error::Category::Eof => {
                        format!("the file is cut off at line {}", error.line())
                    }
                    _ if error.to_string().starts_with("recursion") => {
                        format!("it nests deeper than the limit of 128 levels at line {}", error.line())
                    }
                    serde_json::error::Category::Syntax => format!("not valid JSON: {error}"),
                    _ => error.to_string(),
                };
                self.explain(fault)
            })?;
        }
        Ok(())
    }

    /// The caller must have checked that the text's aliases do not expand without limit.
    pub fn read_yaml(&mut self, file: &str, text: &str) -> Result<()> {
        file.clone_into(&mut self.collector.file);
        for document in serde_yaml::Deserializer::from_str(text) {
            let parsed = Document { collector: &mut self.collector, array: None }.deserialize(document);
            parsed
                .map_err(|error| self.explain(format!("neither JSON nor YAML that holds tables: {error}")))?;
        }
        // JSON that is cut off does not parse. YAML does, and would read as tables and columns removed.
        if !text.trim_end_matches([' ', '\t']).ends_with(['\n', '\r']) {
            let error = Error::new("the YAML ends in the middle of a line, so it seems cut off").at(file);
            return Err(error.next("export it again, or end the last line if the file is complete"));
        }
        Ok(())
    }

    fn explain(&mut self, fault: String) -> Error {
        self.collector
            .failure
            .take()
            .unwrap_or_else(|| Error::new(fault).next(USE_GET_TABLES))
            .at(&self.collector.file)
    }

    /// The snapshots to make, oldest first, and warnings about them.
    pub fn finish(self) -> Result<(Vec<Export>, Vec<String>)> {
        self.collector.finish()
    }
}
