//! Runs each CronJob now, as its schedule would only after the test. A failure is minor, as the job may need what this
//! cluster lacks, unless RBAC refuses its pod or the chart forgot its ConfigMap.

use crate::chart::word;
use crate::class::Class;
use crate::evidence::Object;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::{Failed, Rating};
use crate::explore::survey::{Survey, installed};
use crate::explore::target::Target;
use crate::results::{Family, Impact};
use crate::suite::Step;

pub const KIND: ProbeKind =
    ProbeKind { name: "cron-job-NAME", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let is_due = |object: &&Object| object.is("batch", "CronJob") && object["spec"]["suspend"] != true;
    let probe = |cron_job: &Object| {
        let (name, namespace) = (cron_job.name(), word(cron_job.namespace()));
        let run = format!("kubectl create job now --namespace {namespace} --from {}", word(&format!("cronjob/{name}")));
        let (scene, steps) = (survey.trial.steps.clone(), vec![Step::new("run-now", &run).into()]);
        let title = format!("a run of {}", cron_job.reference());
        Probe { rate, ..Probe::new(&format!("cron-job-{name}"), &title, survey, scene, steps) }
    };
    installed(&survey.evidence).filter(is_due).filter(|_| target.software.is_some()).map(probe).collect()
}

fn rate(failed: &Failed) -> Rating {
    match failed.class {
        _ if failed.may_lack() => failed.lacking(),
        Class::RbacDenied | Class::ConfigMissing => failed.by_class(),
        Class::RolloutStalled => Rating::NotTried(format!("it did not end in time: {}", failed.flaw.summary)),
        _ => failed.flaw(Impact::Minor),
    }
}
