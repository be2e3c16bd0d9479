//! Images, built by hand.

use serde_json::{Value, json};

use crate::debian::Debian;

#[derive(Clone)]
pub enum Item {
    Program(Vec<u8>),
    Data(Vec<u8>),
    Link(String),
}

pub fn script(text: &str) -> Item {
    Item::Program(text.into())
}

pub const WHITEOUT: Item = Item::Data(Vec::new());

#[derive(Clone)]
pub struct Layer {
    /// As the media type ends: nothing, `+gzip` or `+zstd`.
    pub compression: &'static str,
    pub content: Vec<u8>,
}

impl Layer {
    pub fn of<P: AsRef<str>>(items: impl IntoIterator<Item = (P, Item)>) -> Self {
        let mut builder = tar::Builder::new(Vec::new());
        for (path, item) in items {
            let mut header = tar::Header::new_gnu();
            header.set_mode(if matches!(item, Item::Data(_)) { 0o644 } else { 0o755 });
            header.set_uid(0);
            header.set_gid(0);
            header.set_mtime(1);
            match item {
                Item::Program(content) | Item::Data(content) => {
                    header.set_size(content.len() as u64);
                    builder.append_data(&mut header, path.as_ref(), &content[..]).unwrap();
                }
                Item::Link(target) => {
                    header.set_size(0);
                    header.set_entry_type(tar::EntryType::Symlink);
                    builder.append_link(&mut header, path.as_ref(), target).unwrap();
                }
            }
        }
        Self { compression: "", content: builder.into_inner().unwrap() }
    }

    pub fn gzip(self) -> Self {
        Self { compression: "+gzip", content: piped("gzip", &self.content) }
    }

    /// In two frames with one to be skipped between them, as `zstd:chunked` has many of both.
    pub fn zstd(self) -> Self {
        let (head, tail) = self.content.split_at(700);
        let skipped = b"\x50\x2a\x4d\x18\x02\0\0\0hi".to_vec();
        Self { compression: "+zstd", content: [piped("zstd", head), skipped, piped("zstd", tail)].concat() }
    }

    pub fn unpacked(&self) -> Vec<u8> {
        match self.compression {
            "+gzip" => piped("gunzip", &self.content),
            "+zstd" => piped("unzstd", &self.content),
            _ => self.content.clone(),
        }
    }
}

fn piped(program: &str, input: &[u8]) -> Vec<u8> {
    assert_cmd::Command::new(program).write_stdin(input).unwrap().stdout
}

#[derive(Clone)]
pub struct Image {
    /// `linux/arm64/v8`
    pub platform: String,
    pub process: Value,
    pub layers: Vec<Layer>,
}

impl Image {
    /// Debian's base for `debian`, then a layer with these files. It starts `/app`.
    pub fn with<const N: usize>(debian: Debian, items: [(&str, Item); N]) -> Self {
        Self {
            platform: format!("linux/{}", debian.arch),
            process: json!({"Entrypoint": ["/app"]}),
            layers: vec![Layer::of(debian.base()), Layer::of(items).gzip()],
        }
    }

    pub fn sound(debian: Debian) -> Self {
        Self::with(debian, [("app", debian.hello())])
    }

    pub fn labelled(self, platform: &str) -> Self {
        Self { platform: platform.into(), ..self }
    }

    pub fn process(self, process: Value) -> Self {
        Self { process, ..self }
    }

    pub fn then(mut self, layer: Layer) -> Self {
        self.layers.push(layer);
        self
    }

    pub fn label(&self) -> Value {
        let fields = ["os", "architecture", "variant"].into_iter().zip(self.platform.split('/'));
        fields.collect()
    }
}
