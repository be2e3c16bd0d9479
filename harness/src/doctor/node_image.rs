//! Whether the node image has what the harness runs on a node.

use anyhow::Result;

use super::{DoctorCheck, DoctorStatus, tools};
use crate::claim::Claim;
use crate::engine::{Engine, OWNER_LABEL};

pub const NAME: &str = "image";
const PROGRAMS: [&str; 10] = ["bash", "conntrack", "ctr", "curl", "ip", "nft", "nsenter", "perl", "ss", "systemd-run"];
const PRINT_MISSING: &str = r#"for program; do command -v "$program" >/dev/null || echo "$program"; done"#;

/// `kind` is what `kind version` says. Nothing is pulled.
pub async fn check(engine: &Engine, kind: Option<&str>, image: Option<&str>) -> DoctorCheck {
    let need = format!("a kindest/node that was published with kind {} or later", tools::oldest_kind());
    let fix = format!("pass `--node-image` {need}: kind's release notes list them");
    let Some(image) = image else {
        return match kind.and_then(tools::is_new_enough) {
            Some(true) => DoctorCheck::new(NAME, DoctorStatus::Ok, format!("kind's own node image is {need}"), ""),
            Some(false) => DoctorCheck::new(NAME, DoctorStatus::Failed, "kind's own node image has no nft", &fix),
            None => DoctorCheck::skipped(NAME, format!("kind's own node image is not known; it must be {need}")),
        };
    };
    if engine.image_id(image).await.is_err() {
        let detail = format!("the engine does not have {image} yet; it must be {need}");
        return DoctorCheck::new(NAME, DoctorStatus::Skipped, detail, &format!("run `docker pull {image}`"));
    }
    match missing_programs(engine, image).await {
        Ok(missing) if missing.is_empty() => {
            DoctorCheck::new(NAME, DoctorStatus::Ok, format!("{image} has the programs of {need}"), "")
        }
        Ok(missing) => {
            DoctorCheck::new(NAME, DoctorStatus::Failed, format!("{image} lacks {}", missing.join(", ")), &fix)
        }
        Err(error) => {
            DoctorCheck::new(NAME, DoctorStatus::Warning, format!("{image} could not be examined: {error:#}"), &fix)
        }
    }
}

async fn missing_programs(engine: &Engine, image: &str) -> Result<Vec<String>> {
    let claim = Claim::new(engine)?;
    let run = engine.docker().args(["run", "--pull", "never", "--network", "none", "--label"]);
    let run = run.arg(format!("{OWNER_LABEL}={}", claim.record().id));
    let printed =
        run.args(["--entrypoint", "sh", "--", image, "-c", PRINT_MISSING, "sh"]).args(PROGRAMS).output().await;
    claim.release(engine).await?;
    Ok(printed?.lines().map(String::from).collect())
}
