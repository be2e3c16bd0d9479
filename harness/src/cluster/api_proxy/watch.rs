//! Passing on the events of a watch, late if a fault says so.

use std::sync::Arc;

use bytes::Bytes;
use futures::{StreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use hyper::body::Incoming;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;

use super::{ApiProxyState, Call, Interference, RequestEffect};

/// Past this many pieces that a client has not taken, the API server waits, as it would for the client itself.
const BACKLOG: usize = 4096;

/// Each fault is asked once, at the first event after it was armed, so it also reaches a watch that was already open.
pub(super) fn relay(events: Incoming, call: Call, shared: Arc<ApiProxyState>) -> UnsyncBoxBody<Bytes, hyper::Error> {
    let (sender, mut backlog) = mpsc::channel(BACKLOG);
    let reading = AbortOnDropHandle::new(tokio::spawn(async move {
        let (call, mut events) = (Call { is_event: true, ..call }, BodyStream::new(events));
        let (mut asked, mut lags) = (Vec::<Interference>::new(), Vec::new());
        while let Some(piece) = events.next().await {
            for (interference, lifted) in shared.armed() {
                if !asked.iter().any(|known| Arc::ptr_eq(known, &interference)) {
                    if let Some(RequestEffect::Lag(lag)) = interference(&call) {
                        lags.push((lag, lifted));
                    }
                    asked.push(interference);
                }
            }
            let delays = lags.iter().filter_map(|(lag, lifted)| Some((Instant::now() + lag()?, lifted.clone())));
            if sender.send((delays.collect::<Vec<_>>(), piece)).await.is_err() {
                return;
            }
        }
    }));
    let pieces = stream::poll_fn(move |context| {
        let _ends_with_the_client = &reading;
        backlog.poll_recv(context)
    });
    let in_time = pieces.then(|(delays, piece)| async move {
        for (due, lifted) in delays {
            lifted.run_until_cancelled(sleep_until(due)).await;
        }
        piece
    });
    BodyExt::boxed_unsync(StreamBody::new(in_time))
}
