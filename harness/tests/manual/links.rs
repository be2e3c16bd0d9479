//! Links within the manual, and mentions of its pages in the code.

use std::fs;
use std::path::Path;

use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::Regex;

use super::{captured, pages, root};

/// As GitHub makes them from the headings.
fn anchors(page: &Path) -> Vec<String> {
    let kept = |letter: char| letter.is_alphanumeric() || " -_".contains(letter);
    let anchor = |heading: &String| heading.to_lowercase().replace(|letter| !kept(letter), "").replace(' ', "-");
    captured(r"(?m)^#+ (.*)$", &fs::read_to_string(page).unwrap()).iter().map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading_that_exist() {
    let (mut checked, mut broken) = (0, Vec::new());
    for page in pages() {
        for event in Parser::new_ext(&page.text, Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url: link, .. } | Tag::Image { dest_url: link, .. }) = event else {
                continue;
            };
            if link.starts_with("https://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            checked += 1;
            if !target.exists() || !(anchor.is_empty() || anchors(&target).iter().any(|known| known == anchor)) {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert!(checked > 20 && broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_code_names_only_pages_that_exist() {
    let folders = ["Makefile", "action.yml", ".github", "harness", "suites", "tests"];
    let files = folders.iter().flat_map(|folder| walkdir::WalkDir::new(root().join(folder))).map(Result::unwrap);
    let mention = Regex::new(r"[ `](docs/[a-z-]+\.md)").unwrap();
    let (mut checked, mut broken) = (0, Vec::new());
    for file in files {
        let text = fs::read_to_string(file.path()).unwrap_or_default();
        for page in mention.captures_iter(&text).map(|found| found[1].to_owned()) {
            checked += 1;
            if !root().join(&page).exists() {
                broken.push(format!("{}: {page}", file.path().display()));
            }
        }
    }
    assert!(checked > 0 && broken.is_empty(), "{broken:#?}");
}
