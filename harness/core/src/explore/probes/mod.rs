//! The probes that need an attempt. Each kind is one file here, and is named in the list.

mod api_calls;
mod busy_api_for_pods;
mod busy_api_for_step;
mod ci_file;
mod ci_file_upgrade;
mod cold_start;
mod crash;
mod cron_job;
mod defaults;
mod dns_outage;
mod drain;
mod held_port;
mod helm_test;
mod interrupt_step;
mod kill_pod;
mod late_crd;
mod late_endpoints;
mod on_workers;
mod other_namespace;
mod reinstall;
mod restart;
mod reuse_values;
mod rollback;
mod same_again;
mod same_node;
mod sample;
mod sample_again;
mod sample_conflicts;
mod sample_delete;
mod sample_old_crd;
mod sample_recreate;
mod sample_restart;
mod sample_stale_watch;
mod sample_uninstall;
mod sample_upgrade;
mod second_release;
mod slow_controllers;
mod slow_image_pull;
mod slow_load_balancer;
mod slow_node;
mod slow_termination;
mod stale_watch;
mod stays_up;
mod uninstall;
mod upgrade;
mod upgrade_with_value;
mod with_value;
mod write_conflict;

use super::probe::ProbeKind;

/// A probe comes after those that it builds on. A chain runs in this order. It ends at a broken `expect`, so what
/// mostly has some downtime comes last.
pub const KINDS: &[ProbeKind] = &[
    defaults::KIND,
    same_again::KIND,
    upgrade::KIND,
    rollback::KIND,
    reuse_values::KIND,
    helm_test::KIND,
    uninstall::KIND,
    reinstall::KIND,
    cold_start::KIND,
    restart::KIND,
    drain::KIND,
    stays_up::KIND,
    other_namespace::KIND,
    second_release::KIND,
    cron_job::KIND,
    with_value::KIND,
    upgrade_with_value::KIND,
    ci_file::KIND,
    ci_file_upgrade::KIND,
    sample::KIND,
    sample_old_crd::KIND,
    sample_again::KIND,
    sample_restart::KIND,
    sample_recreate::KIND,
    sample_uninstall::KIND,
    sample_upgrade::KIND,
    sample_delete::KIND,
    sample_conflicts::KIND,
    sample_stale_watch::KIND,
    crash::KIND,
    api_calls::KIND,
    same_node::KIND,
    busy_api_for_pods::KIND,
    held_port::KIND,
    slow_load_balancer::KIND,
    slow_image_pull::KIND,
    late_endpoints::KIND,
    slow_controllers::KIND,
    late_crd::KIND,
    kill_pod::KIND,
    dns_outage::KIND,
    write_conflict::KIND,
    stale_watch::KIND,
    slow_termination::KIND,
    interrupt_step::KIND,
    on_workers::KIND,
    slow_node::KIND,
    busy_api_for_step::KIND,
];
