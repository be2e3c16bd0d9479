//! The evidence folder: `journal.json` for `unkind explain`, what follows from it, and that again as files that people read.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use unkind_core::attempt::Conclusion;
use unkind_core::evidence::Moment;
use unkind_core::journal::Journal;
use unkind_core::span;
use unkind_core::suite::slug;

/// Both must already be masked.
pub fn write(folder: &Path, conclusion: &Conclusion, journal: &Journal) -> Result<()> {
    let Conclusion { result, evidence, timeline, .. } = conclusion;
    // A run that was killed before it wrote its results may have left some.
    if folder.join("evidence.json").exists() {
        let _ = fs::remove_dir_all(folder);
    }
    let file = |name: String, content: &str| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, content))
            .with_context(|| format!("could not write {}", path.display()))
    };
    file("evidence.json".into(), &serde_json::to_string(evidence)?)?;
    file("journal.json".into(), &serde_json::to_string(journal)?)?;
    if let Some(diagnosis) = &result.diagnosis {
        file("diagnosis.txt".into(), &format!("{}\n{diagnosis}\n  Fix: {}\n", diagnosis.class, diagnosis.advice))?;
    }
    file("timeline.txt".into(), &lines(timeline)?)?;
    for (index, step) in evidence.steps.iter().enumerate() {
        file(format!("steps/{}-{}.log", index + 1, slug(&step.name)), &step.output)?;
    }
    for seen in &evidence.objects {
        let name = seen.object.reference();
        if seen.touched || name.kind == "Node" {
            let path = [name.kind.to_lowercase(), name.namespace, name.name];
            let path: Vec<_> = path.iter().filter(|part| !part.is_empty()).map(|part| slug(part)).collect();
            file(format!("objects/{}.json", path.join("/")), &serde_json::to_string_pretty(&seen.object)?)?;
        }
    }
    for log in &evidence.logs {
        let [namespace, pod, container] = [&log.pod.namespace, &log.pod.name, &log.container].map(|part| slug(part));
        // A StatefulSet's pods come back under the same name.
        let uid = slug(log.pod_uid.get(..8).unwrap_or_default());
        file(format!("logs/{namespace}/{pod}_{uid}/{container}.{}.log", log.restart), &log.text)?;
    }
    for log in &evidence.node_logs {
        file(format!("nodes/{}.log", slug(&log.node)), &log.text)?;
    }
    Ok(())
}

fn lines(timeline: &[Moment]) -> Result<String> {
    let mut text = String::new();
    for moment in timeline {
        let lasted = moment.until.map(|until| format!(" ({})", span::seconds(until - moment.at))).unwrap_or_default();
        let (mark, words) = (if moment.bad { '!' } else { ' ' }, moment.text.replace('\n', " "));
        let source = format!("{:?}", moment.source).to_lowercase();
        writeln!(text, "{:+8.2}s {mark} {source:<6} {}: {words}{lasted}", moment.at, moment.subject)?;
    }
    Ok(text)
}
