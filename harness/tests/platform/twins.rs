//! A broken and a sound image for each way in which an image's files can be wrong for a platform.

use serde_json::json;
use unkind_core::platform::image::Start;

use crate::debian::Debian;
use crate::image::{Image, Item, Layer, WHITEOUT, script};
use crate::registry::Registry;

pub struct Twin {
    pub name: String,
    pub image: Image,
    /// The pod's.
    pub command: Vec<String>,
    pub verdict: &'static str,
    pub starts: bool,
}

impl Twin {
    pub fn start(&self) -> Start {
        Start { command: self.command.clone(), ..Start::default() }
    }

    /// Beside a sound entry for the other architecture.
    pub async fn publish(&self, registry: &Registry, other: Debian) -> String {
        registry.publish(&format!("twins:{}", self.name), &[Image::sound(other), self.image.clone()]).await
    }
}

/// Images that claim to be for `own`.
pub fn all(own: Debian, other: Debian) -> Vec<Twin> {
    let mut twins = Vec::new();
    let mut pair = |name: &str, verdict: &'static str, command: &[&str], build: &dyn Fn(bool, Debian) -> Image| {
        let command: Vec<String> = command.iter().map(|word| word.to_string()).collect();
        for (side, is_broken, debian) in [("broken", true, other), ("sound", false, own)] {
            twins.push(Twin {
                name: format!("{}-{name}-{side}", own.arch),
                image: build(is_broken, debian).labelled(&format!("linux/{}", own.arch)),
                command: command.clone(),
                verdict: if is_broken { verdict } else { "sound" },
                starts: !is_broken || ["foreign-files", "foreign-path"].contains(&verdict),
            });
        }
    };
    let on_path = json!({"Cmd": ["tool"], "Env": ["PATH=/opt/first:/opt/second"]});

    pair("entry-point", "foreign-program", &[], &|_, debian| Image::with(own, [("app", debian.hello())]));
    pair("base", "foreign-program", &[], &|_, debian| {
        Image::with(debian, [("app", script("#!/bin/sh -e\necho hi\n"))])
    });
    pair("static", "foreign-program", &["/busybox", "true"], &|_, debian| Image {
        layers: vec![Layer::of([("busybox", debian.program("usr/bin/busybox"))])],
        ..Image::sound(own)
    });
    pair("zstd", "foreign-program", &[], &|_, debian| {
        Image::sound(own).then(Layer::of([("app", debian.hello())]).zstd())
    });
    pair("command", "foreign-program", &["/migrate"], &|_, debian| {
        Image::with(own, [("app", own.hello()), ("migrate", debian.hello())])
    });
    pair("links", "foreign-program", &[], &|_, debian| {
        let links = [("app", Item::Link("/opt/current/run".into())), ("opt/current", Item::Link("../srv/v2".into()))];
        Image::with(own, [("srv/v2/run", debian.hello())]).then(Layer::of(links))
    });
    pair("path", "foreign-program", &[], &|_, debian| {
        Image::with(own, [("opt/first/tool", debian.hello()), ("opt/second/tool", own.hello())])
            .process(on_path.clone())
    });
    for (name, whiteout) in [("whiteout", "opt/first/.wh.tool"), ("opaque", "opt/first/.wh..wh..opq")] {
        pair(name, "foreign-program", &[], &|is_broken, _| {
            let image = Image::with(own, [("opt/first/tool", other.hello()), ("opt/second/tool", own.hello())]);
            let removed = if is_broken { "opt/first/.wh.another" } else { whiteout };
            image.then(Layer::of([(removed, WHITEOUT)])).process(on_path.clone())
        });
    }
    pair("no-loader", "no-interpreter", &[], &|_, debian| Image::with(debian, [("app", own.hello())]));
    pair("foreign-loader", "foreign-program", &[], &|_, debian| {
        Image::sound(own).then(Layer::of([(own.real_loader(), debian.program(&debian.real_loader()))]))
    });
    pair("no-shell", "no-interpreter", &[], &|is_broken, _| {
        let removed = if is_broken { "usr/bin/.wh.dash" } else { "usr/bin/.wh.bash" };
        Image::with(own, [("app", script("#!/bin/sh\necho hi\n")), (removed, WHITEOUT)])
    });
    pair("no-program", "no-program", &[], &|is_broken, _| {
        Image::with(own, [(if is_broken { "app-other" } else { "app" }, own.hello())])
    });
    pair("helper", "foreign-files", &[], &|_, debian| {
        Image::with(own, [("app", own.hello()), ("usr/local/bin/helper", debian.hello())])
    });
    pair("library", "foreign-files", &[], &|_, debian| {
        let library = std::fs::read(debian.path(&format!("{}/libdl.so.2", debian.libraries()))).unwrap();
        Image::with(own, [("app", own.hello()), ("opt/plugin.so", Item::Data(library))])
    });
    pair("variable", "foreign-path", &[], &|_, debian| {
        Image::sound(own).process(json!({"Cmd": ["/app"], "Env": [format!("PLUGINS=/{}", debian.libraries())]}))
    });
    twins
}
