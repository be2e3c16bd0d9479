//! Asking Docker about the images that objects name.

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

/// Whether Docker has looked for it in vain. A registry that is only slow may well have it.
pub async fn is_unpublished(image: &str) -> bool {
    let inspect = Program::new("docker").args(["manifest", "inspect", "--", image]).output();
    matches!(tokio::time::timeout(Duration::from_secs(15), inspect).await, Ok(Err(_)))
}
