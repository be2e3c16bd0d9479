//! One item of `images`.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Host, ImageSource};
use crate::format::{Field, quoted, schema};

/// An image that the nodes get from this machine, under its own name. A bare name stands for `{name: NAME}`, and two
/// different images with one name are an error.
///
/// The image must be for the nodes' architecture, and so must the program that it starts, or the baseline fails as
/// `arch-mismatch`.
///
/// With Docker's containerd image store, `docker save` can leave out a layer that two images share, and the error then
/// says what to do. `kind load docker-image` fails there on a pulled image, so use `preload`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = schema::takes_variables)]
pub struct Image {
    /// An image in Docker, which pulls it if it is absent. It is copied with `docker save`, which can change a digest,
    /// so do not list an image that is pinned by digest.
    name: Option<String>,
    /// In place of a name, the path of a `docker save` file or an OCI layout in a tar file, plain or gzipped. It must
    /// exist when the suite is read, and every tagged image in it is served.
    archive: Option<String>,
    /// Put it on the nodes beforehand, for `pullPolicy: Never`. No pull fault can reach it then.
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
