//! One item of `images`.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Host, ImageSource};
use crate::format::{Field, quoted, schema};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = schema::takes_variables)]
pub struct Image {
    /// An image of the local engine.
    name: Option<String>,
    /// In place of a name: the path of a `docker save` or OCI archive.
    archive: Option<String>,
    /// Put it on the nodes beforehand, so that it is never pulled.
    preload: bool,
}

pub fn read(item: Field<'_>, folder: &Path, host: &dyn Host) -> Option<super::Image> {
    if item.is_text() {
        return Some(super::Image { source: named(&item.text()?, item)?, preload: false });
    }
    let Image { name, archive, preload } = item.read();
    if !item.attempts("archive") {
        item.require("name");
    }
    let source = match archive.map(|path| folder.join(path)) {
        None => named(&name?, item.get("name")),
        Some(_) if item.has("name") => {
            item.get("archive").refuse("an archive names its own images; keep either name or archive")
        }
        Some(path) if host.is_file(&path) => Some(ImageSource::Archive(path)),
        Some(path) => {
            item.get("archive").refuse(format_args!("no file at {path:?}; paths start at the suite's folder"))
        }
    };
    Some(super::Image { source: source?, preload })
}

fn named(name: &str, field: Field<'_>) -> Option<ImageSource> {
    if crate::image::parse(name.trim()).is_ok() {
        return Some(ImageSource::Name(name.trim().to_owned()));
    }
    let advice = if name.contains('$') { "write a variable as ${NAME}" } else { "write it like example.test/app:1.0" };
    field.refuse(format_args!("{} is not the name of an image; {advice}", quoted(name)))
}
