//! Debian's programs for each architecture.

use std::path::PathBuf;

use crate::image::Item;

#[derive(Clone, Copy)]
pub struct Debian {
    pub arch: &'static str,
    /// As the kernel and QEMU call it.
    pub machine: &'static str,
    /// As programs name it.
    loader: &'static str,
}

pub const AMD64: Debian = Debian { arch: "amd64", machine: "x86_64", loader: "lib64/ld-linux-x86-64.so.2" };
pub const ARM64: Debian = Debian { arch: "arm64", machine: "aarch64", loader: "lib/ld-linux-aarch64.so.1" };
pub const HOST: Debian = if cfg!(target_arch = "aarch64") { ARM64 } else { AMD64 };

impl Debian {
    pub fn path(self, path: &str) -> PathBuf {
        let trees = std::env::var_os("UNKIND_DEBIAN").expect("run these tests under `tests/with-tools test`");
        PathBuf::from(trees).join(self.arch).join(path)
    }

    pub fn program(self, path: &str) -> Item {
        Item::Program(std::fs::read(self.path(path)).unwrap())
    }

    /// Linked against the C library.
    pub fn hello(self) -> Item {
        self.program("usr/bin/hello")
    }

    pub fn libraries(self) -> String {
        format!("usr/lib/{}-linux-gnu", self.machine)
    }

    /// Where the loader's links lead.
    pub fn real_loader(self) -> String {
        format!("{}/{}", self.libraries(), self.loader.rsplit('/').next().unwrap())
    }

    /// A shell and the C library, with Debian's links.
    pub fn base(self) -> Vec<(String, Item)> {
        let link = format!("usr/{}", self.loader);
        let target = std::fs::read_link(self.path(&link)).unwrap().to_str().unwrap().to_owned();
        let programs = ["usr/bin/dash".into(), self.real_loader(), format!("{}/libc.so.6", self.libraries())];
        let links =
            [("bin", "usr/bin"), ("lib", "usr/lib"), ("lib64", "usr/lib64"), ("usr/bin/sh", "dash"), (&link, &target)];
        let links = links.map(|(path, target)| (path.to_owned(), Item::Link(target.into())));
        programs.map(|path| (path.clone(), self.program(&path))).into_iter().chain(links).collect()
    }
}
