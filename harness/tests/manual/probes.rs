//! docs/probes.md, from the comment that each probe's file starts with.

use unkind_core::explore::KINDS;
use unkind_core::results::Family;

use crate::{assert_current, root};

const INTRO: &str = "\
These are the probes of [`explore`](explore.md) that need an install. Each is planned only if the baseline gives it
something to try. A suite of yours gets the faults and the API calls alone.
";

fn first_paragraph(file: &str) -> String {
    let source = std::fs::read_to_string(root().join(file)).unwrap();
    source.lines().map_while(|line| line.strip_prefix("//! ")).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_page_of_probes_is_current() {
    let mut body = INTRO.to_owned();
    let mut families: Vec<Family> = KINDS.iter().map(|kind| kind.family).collect();
    families.dedup();
    for family in families {
        let name = family.to_string();
        body +=
            &format!("\n## {}{}\n\n| Probe | What it does |\n| --- | --- |\n", name[..1].to_uppercase(), &name[1..]);
        for kind in KINDS.iter().filter(|kind| kind.family == family) {
            body += &format!("| `{}` | {} |\n", kind.name, first_paragraph(kind.file));
        }
    }
    assert_current("probes.md", "Probes", "harness/core/src/explore/probes", &body);
}
