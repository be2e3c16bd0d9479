//! Asking helm, kubectl and docker. None of it touches a cluster.

use std::time::Duration;

use anyhow::Result;
use futures::StreamExt;

use crate::program::Program;

pub fn output(program: Program) -> Result<String> {
    wait(program.output())?
}

/// Those of `images` that the local engine has. With no engine, that is none.
pub fn local_images<'a>(images: impl Iterator<Item = &'a String>) -> Result<Vec<String>> {
    let images: Vec<String> = images.cloned().collect();
    let if_local = |image: String| async {
        let inspect = Program::new("docker").args(["image", "inspect", "--format", "{{.Id}}", "--", &image]);
        inspect.timeout(Duration::from_secs(10)).output().await.ok().map(|_| image)
    };
    let answers: Vec<_> = wait(futures::stream::iter(images).map(if_local).buffered(8).collect())?;
    Ok(answers.into_iter().flatten().collect())
}

pub fn is_published(image: &str) -> bool {
    output(Program::new("docker").args(["manifest", "inspect", "--", image]).timeout(Duration::from_secs(15))).is_ok()
}

fn wait<T>(work: impl Future<Output = T>) -> Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work))
}
