//! Asking the API server for its types, and what it would say to an object. Nothing is stored there.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt};
use http::{Request, StatusCode};
use http_body_util::BodyExt;
use kube::Client;
use serde_json::Value;
use unkind_core::evidence::Object;
use unkind_core::render::types::{self, Types};
use unkind_core::render::{Choice, Output, RenderCheck, Symptom, may_show_more};

const CALLS_AT_ONCE: usize = 8;
const TIMEOUT: Duration = Duration::from_secs(60);
/// A dry run is refused if its namespace is not there, and no check of an object depends on which it is.
const NAMESPACE: &str = "default";

#[derive(Default)]
pub struct Api {
    pub types: Types,
    client: Option<Client>,
    asked_for: HashSet<String>,
    /// By what was sent: the `Status` of a refusal, or null.
    answers: BTreeMap<String, Value>,
}

/// An output that the types and the server have yet to see.
pub struct Unexamined<'a> {
    pub template: &'a str,
    pub output: Output,
    /// What the template printed in the trial's context.
    pub earlier: Option<&'a Output>,
    /// The value that makes the difference.
    pub subject: Option<&'a Choice>,
}

/// Which objects get a dry run.
#[derive(Clone, Copy, PartialEq)]
pub enum DryRuns {
    All,
    /// Only those whose refusal might be new, and the chart's.
    Telling,
}

impl Api {
    /// With no client, only the chart's own CRDs are known.
    pub fn new(client: Option<Client>) -> Self {
        Self { client, ..Self::default() }
    }

    /// Adds to each output what the types and a strict dry run say against its objects.
    pub async fn examine(&mut self, outputs: &mut [Unexamined<'_>], dry_runs: DryRuns) -> Result<()> {
        self.learn("v1").await?;
        for object in outputs.iter().flat_map(|one| &one.output.objects) {
            self.learn(object.text("/apiVersion")).await?;
        }
        let (mut checked, mut new) = (Vec::new(), BTreeMap::new());
        for Unexamined { template, output, earlier, subject } in outputs.iter() {
            let sound = earlier.filter(|earlier| earlier.symptoms.is_empty());
            let selves = sound.map(|sound| output.earlier_selves(sound)).unwrap_or_default();
            for (index, object) in output.objects.iter().enumerate() {
                let sound =
                    selves.get(index).copied().flatten().filter(|old| old["apiVersion"] == object["apiVersion"]);
                let symptoms = self.types.check(template, object, sound.map_or(&Value::Null, |old| old));
                let is_telling = || {
                    !symptoms.iter().any(is_of_shape) && sound.is_none_or(|old| may_show_more(old, object, *subject))
                };
                let collection = self.types.collection(object, NAMESPACE);
                let body = collection.filter(|_| dry_runs == DryRuns::All || is_telling()).map(|collection| {
                    let body = body(object);
                    new.extend((!self.answers.contains_key(&body)).then(|| (body.clone(), collection)));
                    body
                });
                checked.push((symptoms, body));
            }
        }
        let calls: Vec<_> = new.into_iter().map(|(body, collection)| self.dry_run(collection, body)).collect();
        let answers: Vec<_> = futures::stream::iter(calls).buffer_unordered(CALLS_AT_ONCE).try_collect().await?;
        self.answers.extend(answers);

        let mut checked = checked.into_iter();
        for Unexamined { template, output, .. } in outputs {
            for (object, (mut symptoms, body)) in output.objects.iter().zip(&mut checked) {
                let answer = body.and_then(|body| self.answers.get(&body));
                // The server has the last word, and the types only say where.
                symptoms.retain(|symptom| !is_of_shape(symptom) || !answer.is_some_and(Value::is_null));
                if !symptoms.iter().any(is_of_shape) {
                    symptoms.extend(answer.into_iter().flat_map(|status| types::refusals(template, object, status)));
                }
                output.symptoms.extend(symptoms);
            }
        }
        Ok(())
    }

    async fn learn(&mut self, api_version: &str) -> Result<()> {
        let is_plain = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-".contains(letter))
        };
        if self.client.is_none() || self.asked_for.contains(api_version) || !api_version.splitn(2, '/').all(is_plain) {
            return Ok(());
        }
        self.asked_for.insert(api_version.into());
        let path = types::api_path(api_version);
        let (status, resources) = self.send(Request::get(&path).body(Vec::new())?).await?;
        if status.is_success() {
            let (_, openapi) = self.send(Request::get(format!("/openapi/v3{path}")).body(Vec::new())?).await?;
            self.types.add_served(
                api_version,
                &serde_json::from_slice(&resources)?,
                serde_json::from_slice(&openapi).unwrap_or_default(),
            );
        }
        self.types.unserved.extend((status == StatusCode::NOT_FOUND).then(|| api_version.into()));
        ensure!(status.is_success() || api_version != "v1", "the API server answered {status} for {path}");
        Ok(())
    }

    async fn dry_run(&self, collection: String, body: String) -> Result<(String, Value)> {
        let request = Request::post(format!("{collection}?dryRun=All&fieldValidation=Strict"));
        let request = request.header("content-type", "application/json").body(body.clone().into_bytes())?;
        let (status, answer) = self.send(request).await?;
        let is_accepted = status.is_success() || status == StatusCode::CONFLICT;
        Ok((body, if is_accepted { Value::Null } else { serde_json::from_slice(&answer).unwrap_or_default() }))
    }

    async fn send(&self, request: Request<Vec<u8>>) -> Result<(StatusCode, bytes::Bytes)> {
        let client = self.client.as_ref().context("there is no cluster")?;
        let exchange = async {
            let response = client.send(request.map(Into::into)).await?;
            anyhow::Ok((response.status(), response.into_body().collect().await?.to_bytes()))
        };
        let answer =
            tokio::time::timeout(TIMEOUT, exchange).await.context("the API server did not answer a dry run")?;
        answer.context("could not reach the API server")
    }
}

fn is_of_shape(symptom: &Symptom) -> bool {
    matches!(symptom.id.check, RenderCheck::UnknownField | RenderCheck::WrongType)
}

/// The object as JSON, in the namespace of all dry runs.
fn body(object: &Object) -> String {
    if object.namespace().is_empty() || object.namespace() == NAMESPACE {
        return object.to_string();
    }
    let mut moved = Value::clone(object);
    moved["metadata"]["namespace"] = NAMESPACE.into();
    moved.to_string()
}
