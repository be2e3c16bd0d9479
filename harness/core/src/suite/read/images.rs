//! One item of `images`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::field::Field;
use super::variables::Variables;
use crate::suite::problem::quoted;
use crate::suite::{Image, ImageSource};

pub fn read(item: Field<'_>, variables: &Variables<'_>, folder: &Path) -> Option<Image> {
    if item.is_text() {
        return Some(Image { source: ImageSource::Name(name(item, variables)?), preload: false });
    }
    let table = item.table(&["name", "archive", "preload"])?;
    let preload = table.read("preload", |field| variables.boolean(field)).unwrap_or(false);
    let source = match (table.get("name"), table.get("archive")) {
        (Some(_), Some(field)) => field.refuse("an archive names its own images; keep either name or archive"),
        (None, Some(field)) => archive(field, variables, folder).map(ImageSource::Archive),
        _ if table.attempts("archive") => None,
        _ => name(table.require("name", "IMAGE")?, variables).map(ImageSource::Name),
    };
    Some(Image { source: source?, preload })
}

fn name(field: Field<'_>, variables: &Variables<'_>) -> Option<String> {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        let host = r"([a-zA-Z0-9][a-zA-Z0-9.-]*|\[[0-9a-fA-F:]+\])(:[0-9]+)?";
        let part = "[a-z0-9]([a-z0-9._-]*[a-z0-9])?";
        let (tag, digest) = ("[a-zA-Z0-9_][a-zA-Z0-9_.-]*", "[a-z0-9]+:[0-9a-f]{32}[0-9a-f]*");
        Regex::new(&format!("^({host}/)?{part}(/{part})*(:{tag})?(@{digest})?$")).expect("a valid expression")
    });
    let name = variables.fill(field)?.trim().to_owned();
    if REFERENCE.is_match(&name) {
        return Some(name);
    }
    let advice = if name.contains('$') { "write a variable as ${NAME}" } else { "write it like example.test/app:1.0" };
    field.refuse(format_args!("{} is not the name of an image; {advice}", quoted(&name)))
}

fn archive(field: Field<'_>, variables: &Variables<'_>, folder: &Path) -> Option<PathBuf> {
    let path = folder.join(variables.fill(field)?);
    if path.is_file() {
        Some(path)
    } else {
        field.refuse(format_args!("no file at {path:?}; paths start at the suite's folder"))
    }
}
