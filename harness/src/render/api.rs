//! Asking the API server for its types, and what it would say to an object. Nothing is stored there.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt};
use http::{Request, StatusCode};
use http_body_util::BodyExt;
use kube::Client;
use serde_json::Value;
use unkind_core::evidence::Object;
use unkind_core::render::types::{self, Types};
use unkind_core::render::{Check, Output};

const CALLS_AT_ONCE: usize = 8;
const TIMEOUT: Duration = Duration::from_secs(60);
/// A dry run is refused if its namespace is not there, and no check of an object depends on which it is.
const NAMESPACE: &str = "default";

#[derive(Default)]
pub struct Api {
    pub types: Types,
    client: Option<Client>,
    asked_for: HashSet<String>,
    /// By a hash of what was sent: the `Status` of a refusal, or null.
    answers: HashMap<u64, Value>,
    hasher: RandomState,
}

impl Api {
    /// With no client, only the chart's own CRDs are known.
    pub fn new(client: Option<Client>) -> Self {
        Self { client, ..Self::default() }
    }

    /// Adds to each output what the types and a strict dry run say against its objects.
    pub async fn examine(&mut self, outputs: &mut [(&str, Output)]) -> Result<()> {
        let objects: Vec<&Object> = outputs.iter().flat_map(|(_, output)| &output.objects).collect();
        self.learn("v1").await?;
        for object in &objects {
            self.learn(object.text("/apiVersion")).await?;
        }
        let hashes: Vec<u64> = objects.iter().map(|object| self.hasher.hash_one(&***object)).collect();
        let mut new = HashMap::new();
        for (object, hash) in objects.iter().zip(&hashes).filter(|(_, hash)| !self.answers.contains_key(hash)) {
            new.extend(
                self.types.collection(object, NAMESPACE).map(|collection| (*hash, (collection, (*object).clone()))),
            );
        }
        let calls: Vec<_> =
            new.into_iter().map(|(hash, (collection, object))| self.dry_run(hash, collection, object)).collect();
        let answers: Vec<_> = futures::stream::iter(calls).buffer_unordered(CALLS_AT_ONCE).try_collect().await?;
        self.answers.extend(answers);

        let mut hashes = hashes.into_iter();
        for (template, output) in outputs {
            for (object, hash) in output.objects.iter().zip(&mut hashes) {
                let mut symptoms = self.types.check(template, object);
                let answer = self.answers.get(&hash);
                let is_of_shape = |check: Check| matches!(check, Check::UnknownField | Check::WrongType);
                // The server has the last word, and the types only say where.
                symptoms.retain(|symptom| !is_of_shape(symptom.id.check) || !answer.is_some_and(Value::is_null));
                if !symptoms.iter().any(|symptom| is_of_shape(symptom.id.check)) {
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
        ensure!(status.is_success() || api_version != "v1", "the API server answered {status} for {path}");
        Ok(())
    }

    async fn dry_run(&self, hash: u64, collection: String, object: Object) -> Result<(u64, Value)> {
        let mut body = Value::clone(&object);
        if let Some(metadata) = body["metadata"].as_object_mut() {
            metadata.retain(|key, value| key != "namespace" || !value.is_string());
        }
        let request = Request::post(format!("{collection}?dryRun=All&fieldValidation=Strict"));
        let request = request.header("content-type", "application/json").body(serde_json::to_vec(&body)?)?;
        let (status, answer) = self.send(request).await?;
        let is_accepted = status.is_success() || status == StatusCode::CONFLICT;
        Ok((hash, if is_accepted { Value::Null } else { serde_json::from_slice(&answer).unwrap_or_default() }))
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
