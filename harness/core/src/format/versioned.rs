//! Reading a small file of settings that has a `version`.

use std::path::Path;

use super::{Field, Invalid, SourceFile, quoted};

/// `read` gets the top mapping of a file of version 1, and flags what is wrong in it. With no `version`, it is 1.
pub fn read_versioned<T>(text: &str, file: &Path, read: impl FnOnce(Field<'_>) -> T) -> Result<T, Invalid> {
    let source = SourceFile::new(file);
    let read = source.document(text).and_then(|root| {
        let top = source.field("this file", &root);
        top.entries()?;
        match top.has("version").then(|| top.get("version").text()).flatten() {
            Some(other) if other.trim() != "1" => top
                .get("version")
                .refuse(format_args!("this unkind reads format 1, not {}; upgrade unkind", quoted(&other))),
            _ => Some(read(top)),
        }
    });
    let problems = source.problems.into_inner();
    read.filter(|_| problems.is_empty()).ok_or_else(|| Invalid::new(problems))
}
