//! The check of one platform, as a scenario among the results of `run`.

use super::{AttemptResult, ResultClass, Verdict};
use crate::class::Class;
use crate::diagnose::{Diagnosis, OtherFailure};
use crate::facts::Support;
use crate::platform::{ImageRow, PlatformFlaw, PlatformReport, table};

impl PlatformFlaw {
    pub fn diagnosis(&self) -> Diagnosis {
        Diagnosis {
            advice: self.fix.clone(),
            object: self.object.clone(),
            fingerprint: self.fingerprint.clone(),
            ..Diagnosis::new(Class::ArchMismatch, Support::Stated, self.summary.clone())
        }
    }
}

impl PlatformReport {
    /// A gap fails it. Short of that, an image that was not checked leaves it without a verdict.
    pub fn attempt(&self, images: &[ImageRow]) -> AttemptResult {
        let (gaps, risks): (Vec<&PlatformFlaw>, Vec<&PlatformFlaw>) = self.flaws.iter().partition(|flaw| flaw.counts);
        let risks = risks.iter().map(|risk| format!("minor: {} To mend it, {}", risk.summary, risk.fix));
        let unchecked = self.unchecked.iter().map(|image| image.summary.clone());
        let mut notes: Vec<String> = unchecked.chain(risks).collect();
        let not_tried = |message: String| AttemptResult {
            class: Some(ResultClass::NotTried),
            message: Some(message),
            ..AttemptResult::new(Verdict::Error)
        };
        let attempt = match gaps.split_first() {
            Some((first, others)) => {
                let other =
                    |gap: &&PlatformFlaw| OtherFailure { class: Class::ArchMismatch, summary: gap.summary.clone() };
                let diagnosis = Diagnosis { independent: others.iter().map(other).collect(), ..first.diagnosis() };
                let class = Some(Class::ArchMismatch.into());
                AttemptResult { class, diagnosis: Some(diagnosis), ..AttemptResult::new(Verdict::Failed) }
            }
            None if !self.unchecked.is_empty() => not_tried(notes.remove(0)),
            None if self.judged == 0 => {
                not_tried(format!("The steps brought no image to check for {}.", self.platform))
            }
            None => AttemptResult::new(Verdict::Passed),
        };
        let output = Some(table(images).join("\n")).filter(|table| !table.is_empty());
        AttemptResult { notes, output, ..attempt }
    }
}
