//! Whether the API server can call the webhooks that it cannot do without.

use super::{Look, TO_LISTEN, Try, View};
use crate::evidence::Object;
use crate::health::probe::{Answer, HealthProbe, Obstacle};
use crate::health::webhook::{self, Webhook};
use crate::health::{self, HealthFinding};

impl<'a> View<'a> {
    pub(super) fn webhooks(&self, configuration: &'a Object, look: &mut Look) {
        let objects = self.objects;
        let was_unserved =
            objects.as_it_was(configuration).is_some_and(|was| health::assess(&objects.before, was).is_some());
        if was_unserved && !objects.is_touched(configuration) {
            return;
        }
        let findings = match health::assess(&objects.index, configuration) {
            Some(unserved) => vec![unserved],
            None => webhook::required(configuration).filter_map(|webhook| self.call(&webhook, look)).collect(),
        };
        look.problems.extend(findings.first().map(|finding| finding.problem(configuration)));
    }

    fn call(&self, webhook: &Webhook<'a>, look: &mut Look) -> Option<HealthFinding> {
        let served = webhook.served_by(&self.objects.index);
        if served.is_some_and(|(service, port)| self.connect(service, port, look).is_refused()) {
            return Some(webhook.uncallable(Obstacle::Refused));
        }
        // How `setup` left one is not known, so only those that the steps had a hand in are called.
        if !self.objects.is_touched(webhook.configuration)
            && !served.is_some_and(|(service, _)| self.is_in_scope(service))
        {
            return None;
        }
        let fails = |tried: &Try| matches!(tried.answer, Answer::Uncallable(_));
        let last = self.ask(HealthProbe::of_webhook(&self.objects.index, webhook)?, look, fails)?;
        let Answer::Uncallable(obstacle) = last.answer else { return None };
        // kube-proxy takes a moment to route a Service, however short `within` is.
        if last.at < last.since + TO_LISTEN {
            look.undecided = Some(format!("the webhook {} to answer", webhook.name));
            return None;
        }
        Some(webhook.uncallable(obstacle))
    }
}
