//! The downtime probe: `scripts/downtime.pl` on the first node, kept pointed at each Service as the Service changes.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio_util::sync::CancellationToken;
use unkind_core::availability::Measurement;
use unkind_core::journal::Availability;

use super::Cluster;
use crate::observe::Clock;

/// How long it may say nothing, on a node that a fault has slowed.
const PATIENCE: Duration = Duration::from_secs(60);

impl Cluster {
    /// Calls `begun` once it is known which ports answer, and goes on until `stop`.
    pub async fn probe_services(
        &self,
        clock: Clock,
        begun: impl FnOnce(),
        stop: CancellationToken,
    ) -> Result<Vec<Availability>> {
        let exec = self.engine.docker().args(["exec", "--interactive", &self.nodes[0].name, "perl", "-e"]);
        let mut command = exec.arg(include_str!("scripts/downtime.pl")).into_command();
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("could not start the downtime probe")?;
        let mut lines = BufReader::new(child.stdout.take().context("the probe has no output")?).lines();
        let (mut input, mut begun) = (child.stdin.take(), Some(begun));
        let store = self.store();
        let mut measurement = Measurement::new(&store.of_kind("", "Service"), &store.of_kind("", "Pod"));

        while let Some(line) =
            tokio::time::timeout(PATIENCE, lines.next_line()).await.context("the downtime probe hangs")??
        {
            let numbers: Vec<u64> = line.split(' ').map(str::parse).collect::<Result<_, _>>()?;
            match numbers[..] {
                [round, target, answered] => measurement.probe_ended(round, target as usize, answered == 1),
                [round] => measurement.round_began(round, clock.now()),
                _ => anyhow::bail!("the downtime probe said {line:?}"),
            }
            if let Some(begun) = begun.take_if(|_| measurement.knows_what_answers()) {
                measurement.begin();
                begun();
            }
            if stop.is_cancelled() {
                input = None;
            }
            if let (Some(input), [_]) = (&mut input, &numbers[..]) {
                for (id, target) in measurement.retarget(&store.of_kind("", "Service")) {
                    let place = target
                        .map(|target| format!("{} {} {}", target.address, target.port, target.path))
                        .unwrap_or_default();
                    input.write_all(format!("{id} {place}\n").as_bytes()).await?;
                }
            }
        }
        ensure!(stop.is_cancelled(), "the downtime probe ended by itself");
        Ok(measurement.finish())
    }
}
