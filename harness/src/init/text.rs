//! The suite, with its comments.

use super::Survey;
use super::scripts::{self, Script};
use unkind_core::search::TIMEOUT_VARIABLE;
use unkind_core::suite::yaml_text;

const HEALTHY: &str = "\
# Exit 0 is not enough: all that the steps created or changed must become healthy and stay so.
healthy:
  within: 2m
  stable_for: 5s
";

const SLOW_LOAD_BALANCER: &str = "  - name: slow-load-balancer
    faults:
      - {type: slow-load-balancer, delay: 30s}
    if_not_hit: skip
";

const SLOW_PULLS: &str = "  - name: slow-pulls
    faults:
      - {type: slow-image-pull, delay: 10s}
    if_not_hit: skip
";

const MORE_SCENARIOS: &str = "  # If the pods call the API server, do they try again when it is busy?
  # - name: busy-api-server
  #   faults:
  #     - {type: busy-api-server, clients: pods, for: 20s}
  # Do the deadlines and probes hold on a slow machine?
  # - name: slow-node
  #   faults:
  #     - {type: slow-node, cpus: 0.25}
  # Can a new pod start beside the old one? This needs a kind config with two workers.
  # - name: same-node
  #   faults:
  #     - {type: same-node, during: upgrade}
";

pub fn suite(survey: &Survey) -> String {
    let warnings: String = survey.warnings.iter().map(|warning| comment(&format!("Warning: {warning}"))).collect();
    let header = format!(
        "# `unkind check` validates this file, and `unkind run` runs it. Paths start at its folder.\n\
         {warnings}version: 1\nname: {}\n",
        yaml_text(&survey.target.name)
    );
    let tests = match survey.has_tests && !survey.runs_now {
        true => format!("  run: {}\n", scripts::test(&survey.target)),
        false => "  # run: ./smoke-test.sh\n".into(),
    };
    let cluster = "# One node, unless a kind config says otherwise.\n# cluster:\n#   config: kind.yaml\n".to_owned();
    let load_balancer = if survey.current.contents.has_load_balancer { SLOW_LOAD_BALANCER } else { "" };
    let scenarios = format!(
        "# A baseline with no faults runs first. `unkind explore` finds the faults that matter here.\n\
         scenarios:\n{load_balancer}{SLOW_PULLS}{MORE_SCENARIOS}"
    );
    let parts = [
        header,
        variables(survey),
        cluster,
        images(survey),
        setup(survey),
        steps(survey),
        HEALTHY.to_owned() + &tests,
        scenarios,
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

fn variables(survey: &Survey) -> String {
    let mut text = if survey.runs_now { format!("env: {{{TIMEOUT_VARIABLE}: 5m}}\n") } else { String::new() };
    if !survey.matrix.is_empty() {
        text += "# One variant for each file, which a step sees as $values.\nmatrix:\n  values:\n";
        text.extend(survey.matrix.iter().map(|file| format!("    - {}\n", yaml_text(file))));
    }
    text
}

fn setup(survey: &Survey) -> String {
    let commands = survey.earlier.iter().chain([&survey.current]).filter_map(|release| release.setup.as_ref());
    let items: String = commands.map(|command| format!("  - {}\n", yaml_text(command))).collect();
    if items.is_empty() { items } else { format!("setup:\n{items}") }
}

fn comment(text: &str) -> String {
    let lines = text.split(char::is_control).filter(|line| !line.trim().is_empty());
    lines.map(|line| format!("# {line}\n")).collect()
}

fn images(survey: &Survey) -> String {
    let about = "# Images of the local Docker engine, such as those you build. The nodes pull any others themselves.\n";
    if survey.local_images.is_empty() {
        return format!("{about}# images:\n#   - example.test/{}:dev\n", survey.target.name);
    }
    let item = |(image, preload): &(String, bool)| match preload {
        true => format!("  - {{name: {}, preload: true}}\n", yaml_text(image)),
        false => format!("  - {}\n", yaml_text(image)),
    };
    format!("{about}images:\n{}", survey.local_images.iter().map(item).collect::<String>())
}

fn steps(Survey { target, current, earlier, .. }: &Survey) -> String {
    let (first, about_upgrade) = match earlier {
        None => (
            step("install", scripts::install(target, current), "    healthy: true\n"),
            "An upgrade to the same version replaces no pod, so this restarts each workload as well.",
        ),
        Some(earlier) => {
            let script = Script { retry: None, ..scripts::install(target, earlier) };
            let about = "  # A precondition is never faulted, and its failure is not counted against this version.\n";
            (
                format!("{about}{}", step("install-earlier", script, "    precondition: true\n    healthy: true\n")),
                "Workloads that the upgrade leaves unchanged are restarted, so that their pods are replaced too.",
            )
        }
    };
    let upgrade = step("upgrade", scripts::upgrade(target, current, earlier.is_some()), "");
    format!("steps:\n{first}\n  # {about_upgrade}\n{upgrade}")
}

fn step(name: &str, script: Script, more_keys: &str) -> String {
    let block = |key: &str, script: &str| format!("    {key}: |\n      {}\n", script.replace('\n', "\n      "));
    let about_retry =
        "    # Run after a failure, to see whether it recovers. Helm refuses a release that was left pending.\n";
    let retry = script.retry.map(|retry| format!("{about_retry}{}", block("retry", &retry))).unwrap_or_default();
    format!("  - name: {name}\n{more_keys}{}{retry}", block("run", &script.run))
}
