//! Masking the free text of a result. Its verdict, its class and the names of objects stay.

use super::AttemptResult;
use crate::evidence::Mask;

impl AttemptResult {
    pub fn mask(&mut self, mask: &Mask) {
        let mut texts: Vec<&mut String> = Vec::new();
        texts.extend([&mut self.message, &mut self.recovery_detail, &mut self.output].into_iter().flatten());
        texts.extend(&mut self.notes);
        texts.extend(self.warnings.iter_mut().map(|warning| &mut warning.message));
        texts.extend(self.timeline.iter_mut().map(|moment| &mut moment.text));
        texts.extend(self.api_calls.values_mut().flatten().map(|call| &mut call.path));
        if let Some(diagnosis) = &mut self.diagnosis {
            texts.push(&mut diagnosis.summary);
            texts.extend(diagnosis.evidence.iter_mut().map(|fact| &mut fact.text));
            texts.extend(diagnosis.independent.iter_mut().map(|other| &mut other.summary));
        }
        for text in texts {
            *text = mask.text(text);
        }
    }
}
