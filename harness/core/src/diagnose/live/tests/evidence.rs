//! Builds the evidence of an attempt whose one step, `install`, runs from 0s to 10s in the namespace `shop`.
//! An object's uid is its name, which is how the other calls refer to it.

use serde_json::{Value, json};

use crate::diagnose::{Class, Diagnosis, diagnose};
use crate::evidence::*;
use crate::health;

const SCRIPT: &str = "./install.sh";

pub struct Attempt(Evidence);

fn container(phase: &str, ready: bool, fields: Value) -> Value {
    let mut status = json!({"name": "main", "ready": ready, "restartCount": 0});
    status.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let condition = json!({"type": "Ready", "status": if ready { "True" } else { "False" }});
    json!({"phase": phase, "conditions": [condition], "containerStatuses": [status]})
}

pub fn waiting(reason: &str) -> Value {
    container("Pending", false, json!({"state": {"waiting": {"reason": reason}}}))
}

pub fn running(ready: bool) -> Value {
    container("Running", ready, json!({"state": {"running": {}}, "containerID": "c"}))
}

pub fn crashed(code: i32, reason: &str) -> Value {
    let (now, last) = (
        json!({"waiting": {"reason": "CrashLoopBackOff"}}),
        json!({"terminated": {"exitCode": code, "reason": reason}}),
    );
    container("Running", false, json!({"state": now, "lastState": last, "restartCount": 2, "containerID": "c"}))
}

pub fn unscheduled(message: &str) -> Value {
    json!({"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}]})
}

pub fn rolled_out() -> Value {
    json!({"replicas": 1, "updatedReplicas": 1, "availableReplicas": 1})
}

pub fn pod(name: &str) -> Caller {
    Caller::Pod(ObjectRef { kind: "Pod".into(), namespace: "shop".into(), name: name.into() })
}

impl Attempt {
    pub fn new() -> Self {
        Self(Evidence { version: VERSION, ended_at: 10.0, ..Evidence::default() })
    }

    fn find(&mut self, uid: &str) -> &mut Observed {
        self.0.objects.iter_mut().find(|observed| observed.object.uid() == uid).unwrap()
    }

    fn edit(mut self, uid: &str, change: impl FnOnce(&mut Value)) -> Self {
        let observed = self.find(uid);
        let mut value = Value::clone(&observed.object);
        change(&mut value);
        observed.object = value.into();
        self
    }

    pub fn object(mut self, api_version: &str, kind: &str, name: &str, spec: Value, status: Value) -> Self {
        let uid = if kind == "Service" { format!("{name}-service") } else { name.into() };
        let metadata = json!({"name": name, "namespace": "shop", "uid": uid});
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}).into();
        self.0.objects.push(Observed {
            object,
            touched: true,
            created_at: Some(0.5),
            changed_at: None,
            undid_change_at: None,
            deleted_at: None,
            history: Vec::new(),
        });
        self.then(&uid, 0.5, status)
    }

    fn owned_by(mut self, uid: &str, owner: &str) -> Self {
        let owner = self.find(owner).object.clone();
        let reference =
            json!({"uid": owner.uid(), "apiVersion": owner["apiVersion"], "kind": owner.kind(), "name": owner.name()});
        self.edit(uid, |object| object["metadata"]["ownerReferences"] = json!([reference]))
    }

    fn pod_of(self, app: &str, owner: &str, policy: &str, status: Value) -> Self {
        let name = format!("{app}-pod");
        let spec = json!({"nodeName": "node", "restartPolicy": policy, "containers": [{"name": "main", "image": "example.test/api:1"}]});
        let attempt = self.object("v1", "Pod", &name, spec, status).owned_by(&name, owner);
        attempt.edit(&name, |pod| pod["metadata"]["labels"] = json!({"app": app}))
    }

    /// A Deployment, its ReplicaSet and its pod `NAME-pod`.
    pub fn app(self, name: &str, pod: Value) -> Self {
        let mut status = rolled_out();
        status["availableReplicas"] = u8::from(pod["containerStatuses"][0]["ready"] == true).into();
        let set = format!("{name}-set");
        self.object("apps/v1", "Deployment", name, json!({"progressDeadlineSeconds": 5}), status)
            .object("apps/v1", "ReplicaSet", &set, json!({}), json!({}))
            .owned_by(&set, name)
            .pod_of(name, &set, "Always", pod)
    }

    /// A Job with one failed pod, `NAME-pod`.
    pub fn job(self, name: &str, status: Value) -> Self {
        let failed = container("Failed", false, json!({"state": {"terminated": {"exitCode": 1, "reason": "Error"}}}));
        self.object("batch/v1", "Job", name, json!({}), status).pod_of(name, name, "Never", failed)
    }

    pub fn service(self, app: &str) -> Self {
        self.object("v1", "Service", app, json!({"selector": {"app": app}}), json!({}))
    }

    pub fn load_balancer(self, name: &str) -> Self {
        self.object("v1", "Service", name, json!({"type": "LoadBalancer"}), json!({}))
    }

    pub fn spec(self, uid: &str, key: &str, value: Value) -> Self {
        self.edit(uid, |object| object["spec"][key] = value)
    }

    pub fn then(self, uid: &str, at: f64, status: Value) -> Self {
        let mut attempt = self.edit(uid, |object| object["status"] = status.clone());
        let observed = attempt.find(uid);
        observed.history.push(Snapshot { at, state: health::state(&observed.object), terminating: false, status });
        attempt
    }

    pub fn missed_deadline(self, uid: &str, at: f64) -> Self {
        let condition = json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"});
        self.then(uid, at, json!({"replicas": 1, "updatedReplicas": 1, "conditions": [condition]}))
    }

    pub fn deleted(mut self, uid: &str, at: f64) -> Self {
        self.find(uid).deleted_at = Some(at);
        self.edit(uid, |object| {
            object["metadata"]["deletionTimestamp"] = "now".into();
            object["status"] = json!({"phase": "Failed"});
        })
    }

    pub fn event(mut self, uid: &str, at: f64, reason: &str, message: &str) -> Self {
        let (object, reason, message) = (self.find(uid).object.reference(), reason.into(), message.into());
        self.0.events.push(ClusterEvent {
            first_at: at,
            last_at: at,
            count: 1,
            warning: false,
            reason,
            message,
            object,
            object_uid: uid.into(),
        });
        self
    }

    pub fn warning(self, uid: &str, at: f64, reason: &str, message: &str) -> Self {
        let mut attempt = self.event(uid, at, reason, message);
        attempt.0.events.last_mut().unwrap().warning = true;
        attempt
    }

    pub fn log(mut self, uid: &str, text: &str) -> Self {
        let object = self.find(uid).object.clone();
        let (pod, restart) = (object.reference(), health::restarts(&object));
        self.0.logs.push(ContainerLog {
            pod,
            pod_uid: uid.into(),
            container: "main".into(),
            restart,
            text: text.into(),
        });
        self
    }

    pub fn pull(mut self, started_at: f64, ended_at: Option<f64>, refused: Option<u16>) -> Self {
        self.0.pulls.push(Pull {
            image: "example.test/api:1".into(),
            node: "node".into(),
            started_at,
            ended_at,
            refused,
            refused_by: None,
            bytes: 0,
        });
        self
    }

    /// Requests, as verb, path and status, in the attempt's last second.
    pub fn asks(mut self, caller: Caller, requests: &[(&str, &str, u16)]) -> Self {
        let request = |&(verb, path, status): &(&str, &str, u16)| ApiRequest {
            at: 9.5,
            verb: verb.into(),
            path: path.into(),
            status: Some(status),
            refusal: None,
            seconds: 0.01,
        };
        let failed = requests.iter().filter(|request| request.2 >= 500).count() as u64;
        let recent = requests.iter().map(request).collect();
        let client = ApiClient::new(caller, String::new(), 9.5);
        self.0.api_clients.push(ApiClient { requests: requests.len() as u64, failed, recent, ..client });
        self
    }

    /// The caller's last request got this `Status`.
    pub fn refused(self, caller: Caller, path: &str, code: u16, message: &str) -> Self {
        let mut attempt = self.asks(caller, &[("create", path, code)]);
        let refusal = ApiStatus { reason: String::new(), message: message.into() };
        attempt.0.api_clients.last_mut().unwrap().recent[0].refusal = Some(refusal);
        attempt
    }

    /// What the health check found of the object, beyond its status.
    pub fn established(mut self, uid: &str, class: Class, message: &str) -> Self {
        let problem = Problem::of(self.find(uid).object.reference(), message).classed(class);
        self.0.problems.push(problem);
        self
    }

    /// There before the attempt, and changed at these times: the second change took back the first.
    pub fn changed(mut self, uid: &str, first: f64, undone_at: Option<f64>) -> Self {
        let observed = self.find(uid);
        observed.created_at = None;
        (observed.changed_at, observed.undid_change_at) = (undone_at.or(Some(first)), undone_at.map(|_| first));
        self
    }

    pub fn evidence_taken_at(mut self, at: f64) -> Self {
        self.0.ended_at = at;
        self
    }

    pub fn step_fails(self, output: &str) -> Diagnosis {
        self.command_fails(SCRIPT, output)
    }

    pub fn command_fails(self, command: &str, output: &str) -> Diagnosis {
        self.end(Failure::Step, command, 1, output)
    }

    pub fn unhealthy(self) -> Diagnosis {
        self.end(Failure::Unhealthy { within: 10.0, output: None }, SCRIPT, 0, "")
    }

    fn end(mut self, failure: Failure, command: &str, code: i32, output: &str) -> Diagnosis {
        let (name, command, end) = ("install".into(), command.into(), StepEnd::Exit(code));
        self.0.steps.push(StepRecord {
            name,
            command,
            started_at: 0.0,
            ended_at: 10.0,
            timeout: 120.0,
            end,
            output: output.into(),
        });
        let problem =
            |observed: &Observed| Some(Problem::of(observed.object.reference(), health::problem(&observed.object)?));
        let of_statuses: Vec<Problem> = self.0.objects.iter().filter_map(problem).collect();
        self.0.problems.extend(of_statuses);
        self.0.failure = Some(failure);
        diagnose(&self.0)
    }
}
