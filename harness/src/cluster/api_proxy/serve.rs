//! Accepting connections and passing requests on, streams and upgrades included.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use bytes::Bytes;
use futures::future::join_all;
use http::header::HOST;
use http::{HeaderMap, Request, Response, StatusCode, Uri, Version};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Either, Full};
use hyper::body::{Body as _, Incoming};
use hyper::service::service_fn;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::secret_writes::Body;
use super::traffic::OpenRequest;
use super::{ApiProxyState, Call, Keys, RequestEffect, keys, status, watch};
use crate::cluster::access::Access;
use crate::cluster::status::Writer;

const HANDSHAKE: Duration = Duration::from_secs(30);

type Events = UnsyncBoxBody<Bytes, hyper::Error>;

fn passed_on(body: Incoming) -> Either<Body, Events> {
    Either::Left(Either::Left(body))
}

fn whole(body: impl Into<Bytes>) -> Either<Body, Events> {
    Either::Left(Either::Right(Full::new(body.into())))
}

#[derive(Clone, Copy)]
pub(super) enum Side {
    Steps,
    Pods,
}

/// The API server, and nothing else: a request's own host is never used.
///
/// HTTP/1.1 throughout, because it can upgrade, and because a stalled watch then holds up no other request.
pub(super) struct Upstream {
    server: Uri,
    /// For callers with a token, or nothing.
    plain: Client<HttpsConnector<HttpConnector>, Body>,
    /// Only for callers whose certificate was verified.
    vouching: Client<HttpsConnector<HttpConnector>, Body>,
}

struct Connection {
    shared: Arc<ApiProxyState>,
    side: Side,
    identity: Option<HeaderMap>,
    broken: CancellationToken,
}

impl Upstream {
    pub fn new(access: &Access, keys: &Keys) -> Result<Self> {
        let [plain, vouching] = keys.connectors(access)?.map(|tls| {
            let mut tcp = HttpConnector::new();
            tcp.enforce_http(false);
            tcp.set_nodelay(true);
            let https = HttpsConnectorBuilder::new().with_tls_config(tls).https_only().enable_http1();
            // The API server closes idle connections after 90 s; closing first avoids racing it.
            Client::builder(TokioExecutor::new())
                .pool_idle_timeout(Duration::from_secs(60))
                .build(https.wrap_connector(tcp))
        });
        Ok(Self { server: access.server.clone(), plain, vouching })
    }
}

pub(super) async fn listen(listener: TcpListener, side: Side, tls: TlsAcceptor, shared: Arc<ApiProxyState>) {
    let mut connections = JoinSet::new();
    loop {
        let (stream, _) = crate::open_files::accept(&listener).await;
        connections.spawn(serve(stream, side, tls.clone(), shared.clone()));
        while connections.try_join_next().is_some() {}
    }
}

async fn serve(stream: TcpStream, side: Side, tls: TlsAcceptor, shared: Arc<ApiProxyState>) -> Result<()> {
    stream.set_nodelay(true)?;
    let socket = rustix::io::fcntl_dupfd_cloexec(&stream, 0)?;
    let stream = tokio::time::timeout(HANDSHAKE, tls.accept(stream)).await??;
    let identity = stream.get_ref().1.peer_certificates().and_then(|chain| keys::identity(chain.first()?));
    let broken = CancellationToken::new();
    let connection = Arc::new(Connection { shared, side, identity, broken: broken.clone() });
    let service = service_fn(move |request| connection.clone().handle(request));
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http2().max_concurrent_streams(1000);
    if broken.run_until_cancelled(builder.serve_connection_with_upgrades(TokioIo::new(stream), service)).await.is_none()
    {
        // Closing with no linger sends a reset rather than a polite end.
        TcpStream::from_std(socket.into())?.set_zero_linger()?;
    }
    Ok(())
}

impl Connection {
    async fn handle(self: Arc<Self>, request: Request<Incoming>) -> Result<Response<Either<Body, Events>>> {
        if request.uri().path() == super::PROOF_PATH {
            return Ok(Response::builder().status(StatusCode::IM_A_TEAPOT).body(whole(""))?);
        }
        let shared = &*self.shared;
        let mut request = shared.secret_writes.note(request).await?;
        let call = match self.side {
            Side::Steps => shared.step.lock().clone().map(|step| Call::by_step(step, request.method(), request.uri())),
            Side::Pods => Call::from_cluster(&shared.scope, request.method(), request.uri(), request.headers()),
        };
        let writer = if call.is_none() && matches!(self.side, Side::Pods) { Writer::Resident } else { Writer::Attempt };
        shared.status_writers.note(request.method(), request.uri().path(), writer);
        let Some(mut call) = call else { return Ok(self.forward(request).await?.map(passed_on)) };
        let armed = shared.armed();
        if !armed.is_empty() && matches!(&*call.verb, "update" | "patch") && !call.is_proxied() {
            call.body = request.body_mut().collect().await.map_err(anyhow::Error::from_boxed)?.to_bytes();
            *request.body_mut() = Either::Right(call.body.clone().into());
        }
        let agent =
            request.headers().get("user-agent").and_then(|agent| agent.to_str().ok()).unwrap_or_default().into();
        let mut entry = OpenRequest { shared, call: &call, agent, began: Instant::now(), status: None, refusal: None };
        let mut after_change = Vec::new();
        for (interference, lifted) in armed {
            let effect = interference(&call);
            match effect {
                None | Some(RequestEffect::Lag(_)) => {}
                Some(RequestEffect::Before(work)) => drop(lifted.run_until_cancelled(work).await),
                Some(RequestEffect::AfterChange(work)) => after_change.push(work),
                Some(RequestEffect::Delay(delay)) => drop(lifted.run_until_cancelled(tokio::time::sleep(delay)).await),
                Some(RequestEffect::Answer(answer)) => {
                    entry.status = Some(answer.status().as_u16());
                    entry.refusal = status::read(answer.body().as_bytes());
                    // A client that is still sending would report a broken pipe, and not the answer.
                    let mut body = request.into_body();
                    while body.frame().await.is_some_and(|frame| frame.is_ok()) {}
                    return Ok(answer.map(whole));
                }
                Some(RequestEffect::Reset) => {
                    drop(entry);
                    self.broken.cancel();
                    // An error here would reach the client first, as a polite refusal.
                    tokio::time::sleep(Duration::from_secs(1)).await;
                    anyhow::bail!("the connection was reset");
                }
            }
        }
        let version_before = if call.is_work() { shared.pod_writes.latest_version(&shared.scope.store) } else { 0 };
        let response = self.forward(request).await?;
        entry.status = Some(response.status().as_u16());
        if response.status().is_success() {
            if call.is_work() && !call.verb.starts_with("delete") {
                let (head, body) = response.into_parts();
                let body = body.collect().await?.to_bytes();
                if let Some(name) = shared.pod_writes.note(&head, &body, version_before, &shared.scope.store) {
                    shared.traffic.lock().add_write(&call, name);
                    join_all(after_change).await;
                }
                return Ok(Response::from_parts(head, whole(body)));
            }
            if call.is_work() {
                shared.traffic.lock().add_write(&call, call.name.clone());
            }
            join_all(after_change).await;
            if call.verb == "watch" {
                return Ok(
                    response.map(|events| Either::Right(watch::relay(events, call.clone(), self.shared.clone())))
                );
            }
        }
        let is_short_refusal = response.status() == StatusCode::FORBIDDEN
            && response.body().size_hint().exact().is_some_and(|size| size <= status::LONGEST as u64);
        if response.status().as_u16() < 400 || (call.is_proxied() && !is_short_refusal) {
            return Ok(response.map(passed_on));
        }
        let (head, body) = response.into_parts();
        let body = body.collect().await?.to_bytes();
        entry.refusal = status::read(&body);
        Ok(Response::from_parts(head, whole(body)))
    }

    async fn forward(&self, mut request: Request<Body>) -> Result<Response<Incoming>> {
        let upstream = &self.shared.upstream;
        let downstream = hyper::upgrade::on(&mut request);
        if let Some(authority) = request.uri().authority().cloned() {
            request.headers_mut().insert(HOST, authority.as_str().parse()?);
        }
        let mut uri = upstream.server.clone().into_parts();
        uri.path_and_query = request.uri().path_and_query().cloned();
        *request.uri_mut() = Uri::from_parts(uri)?;
        *request.version_mut() = Version::HTTP_11;

        let headers = request.headers_mut();
        let claimed: Vec<_> = headers.keys().filter(|name| name.as_str().starts_with("x-remote-")).cloned().collect();
        claimed.iter().for_each(|name| drop(headers.remove(name)));
        headers.extend(self.identity.clone().unwrap_or_default());
        let client = if self.identity.is_some() { &upstream.vouching } else { &upstream.plain };

        let mut response = client.request(request).await?;
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            let upgraded = hyper::upgrade::on(&mut response);
            tokio::spawn(async move {
                let (server, client) = tokio::try_join!(upgraded, downstream)?;
                anyhow::Ok(tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server)).await?)
            });
        }
        Ok(response)
    }
}
