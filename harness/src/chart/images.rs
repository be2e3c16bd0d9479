//! Asking Docker about the images that objects name.

use std::collections::HashSet;
use std::time::Duration;

use futures::StreamExt;
use unkind_core::chart::objects;
use unkind_core::evidence::Object;
use unkind_core::suite::{Image, ImageSource};

use crate::program::Program;

/// Those that the local engine has. With no engine, that is none.
pub async fn local_images<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Vec<Image> {
    // The engine may store an image in another form than its registry did, and so under another digest.
    let named = objects::images(objects).into_iter().filter(|(name, _)| !name.contains('@'));
    let if_local = async |(name, preload): (String, bool)| {
        let inspect = Program::new("docker").args(["image", "inspect", "--format", "{{.Id}}", "--", &name]);
        inspect.output().await.ok().map(|_| Image { source: ImageSource::Name(name), preload })
    };
    let answers: Vec<_> = futures::stream::iter(named).map(if_local).buffered(8).collect().await;
    answers.into_iter().flatten().collect()
}

/// Adds the local engine's images whose names are anywhere in the objects, as in a variable that an operator is given.
pub async fn with_mentioned<'a>(mut images: Vec<Image>, objects: impl Iterator<Item = &'a Object>) -> Vec<Image> {
    let listing = Program::new("docker").args(["image", "ls", "--format", "{{.Repository}}:{{.Tag}}"]).output().await;
    let text: String = objects.map(|object| object.to_string()).collect();
    let words: HashSet<&str> =
        text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"._-/:".contains(letter)).collect();
    for name in listing.unwrap_or_default().lines() {
        let source = ImageSource::Name(name.into());
        let is_mentioned =
            ["", "docker.io/", "docker.io/library/"].iter().any(|start| words.contains(&*format!("{start}{name}")));
        if is_mentioned && images.iter().all(|image| image.source != source) {
            images.push(Image { source, preload: false });
        }
    }
    images
}

/// Whether Docker has looked for it in vain. A registry that is only slow may well have it.
pub async fn is_unpublished(image: &str) -> bool {
    let inspect = Program::new("docker").args(["manifest", "inspect", "--", image]).output();
    matches!(tokio::time::timeout(Duration::from_secs(15), inspect).await, Ok(Err(_)))
}
