//! What the state machine asks for. Each command names the observation that answers it.

use std::time::Duration;

use crate::health::probe::HealthProbe;

#[derive(Debug, Clone, PartialEq)]
pub enum Command {
    /// `FaultArmed`, or `Broke` and `FaultLifted`.
    Arm { fault: usize },
    /// This workload's `for` is over, though the fault goes on for others. It has no answer.
    Spare { fault: usize, workload: String },
    /// `FaultLifted`
    Lift { fault: usize },
    /// `StepEnded` or `StepInterrupted`. `retry` is for recovery, and for a step that was interrupted.
    RunStep { step: usize, retry: bool },
    /// Ends the step that is running, which then gives its `StepInterrupted`.
    StopStep,
    /// `Measuring`
    StartMeasuring,
    /// `Measured`
    StopMeasuring,
    /// `HealthRunEnded`
    RunHealth { limit: Duration },
    /// `Synced`
    Sync,
    /// `Probed`
    Probe(Vec<HealthProbe>),
    /// `Collected`
    Collect { logs: bool },
    /// `MachineChecked`
    CheckMachine,
    /// Gives up the step, the health command and the probes that are running, whose answers are no longer wanted.
    Cancel,
}
