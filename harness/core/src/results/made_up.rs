//! Results for the tests of what reads them.

use super::{AttemptResult, FaultResult, Leg, Results, ScenarioResult, VERSION, Verdict};
use crate::diagnose::{Class, Diagnosis, Fact};

pub fn attempt(verdict: Verdict) -> AttemptResult {
    let by_workload = [("service/ledger/api".into(), 1)].into();
    let faults = vec![FaultResult { r#type: "slow-load-balancer".into(), hits: 1, by_workload, lasted: None }];
    AttemptResult { seconds: 12.0, faults, ..AttemptResult::new(verdict) }
}

pub fn failure(class: Class) -> AttemptResult {
    let diagnosis = Diagnosis {
        confidence: None,
        changed: Vec::new(),
        class,
        summary: "Service ledger/api had no address.".into(),
        evidence: vec![Fact { at: Some(0.8), line: None, text: "Service ledger/api created".into() }],
        advice: "allow the address several minutes.".into(),
        object: None,
        deadline: None,
        symptoms: Vec::new(),
        independent: Vec::new(),
        fingerprint: format!("print-of-{class}"),
    };
    AttemptResult {
        class: Some(class.into()),
        step: Some("install".into()),
        diagnosis: Some(diagnosis),
        evidence: Some("amd64-v1_34/ledger/slow-lb/1".into()),
        ..attempt(Verdict::Failed)
    }
}

pub fn scenario(name: &str, attempts: Vec<AttemptResult>) -> ScenarioResult {
    let mut scenario = ScenarioResult {
        file: "ledger.yaml".into(),
        line: 12,
        rerun: format!("unkind run ledger.yaml --scenario {name} --seed 7"),
        attempts,
        ..ScenarioResult::new("ledger", name)
    };
    scenario.settle(true);
    scenario
}

pub fn results(arch: &str, scenarios: Vec<ScenarioResult>) -> Results {
    Results {
        version: VERSION,
        run_id: "run".into(),
        seed: 7,
        shard: None,
        leg: Leg::new(arch, Some("v1.34.3"), None),
        started: None,
        unfinished: false,
        scenarios,
        search: None,
    }
}
