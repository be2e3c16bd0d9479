//! Advice on an image that cannot be pulled, or cannot run on its node.

use super::cause::Cause;
use crate::facts::Name;
use crate::facts::RootError::*;

pub fn slow_pull(cause: Cause) -> Option<String> {
    let image = cause.the("image", Name::Image);
    Some(match cause.fact.root {
        TooManyRequests | PullRateLimit => format!(
            "pull {image} with credentials or through a mirror, and allow time for the kubelet to retry a rate-limited pull."
        ),
        TimedOut | BrokenOff => format!(
            "run `crictl pull {}` on the node. If it cannot connect, open the node's way to the registry (firewall, proxy); if it is only slow, allow for a cold pull in every deadline.",
            cause.name(Name::Image).unwrap_or("IMAGE")
        ),
        _ => {
            format!("allow for a cold pull of {image} in every deadline, or make it smaller, or pull it ahead of time.")
        }
    })
}

pub fn unavailable(cause: Cause) -> Option<String> {
    let (image, name) = (cause.the("image", Name::Image), cause.name(Name::Image).unwrap_or("IMAGE"));
    let has = |words| cause.mentions(words);
    Some(match cause.fact.root {
        NeverPulled => {
            format!("load {image} onto the nodes first (`kind load docker-image {name}`), or change imagePullPolicy.")
        }
        NoSuchImage if has("not present locally") => format!("build or pull {image} before you load it."),
        // A registry answers alike for a private image and for none.
        Unauthorized | Forbidden | NoSuchImage if cause.fact.root != NoSuchImage || has("access denied") => format!(
            "try `docker manifest inspect {name}` while logged in. If that finds it, give the pod an imagePullSecret that may read it; if not, correct the name or push the image."
        ),
        PlainHttp => format!(
            "serve {} over TLS, or list it with http:// in containerd's hosts.toml on the nodes.",
            cause.the("registry", Name::Server)
        ),
        BadCertificate => format!(
            "let the nodes trust the CA of {}, in containerd's hosts.toml, or renew its certificate.",
            cause.the("registry", Name::Server)
        ),
        Refused | NoSuchHost | ServerError => format!(
            "check the registry in the name of {image}, and that the nodes can reach it. An image that is only local must be loaded onto them: list it under `images`."
        ),
        NotFound | NoSuchImage => {
            format!("correct the name or tag of {image}, or push it: the registry has none such.")
        }
        _ => format!(
            "find why the pull of {image} failed, in the first `Failed` event of `kubectl describe pod {}`: a wrong name or tag, missing credentials, or a registry out of reach.",
            cause.name(Name::Pod).unwrap_or("POD")
        ),
    })
}

pub fn wrong_platform(cause: Cause) -> Option<String> {
    Some(match cause.fact.root {
        WrongPlatform => format!(
            "publish {} for the node's platform too, or use a tag that has it; `docker manifest inspect {}` lists its platforms.",
            cause.the("image", Name::Image),
            cause.name(Name::Image).unwrap_or("IMAGE")
        ),
        ExecFormat => match cause.name(Name::Path) {
            Some(path) => format!(
                "build the image, and each binary in it, for the node's architecture. If `file {path}` shows a script, its interpreter is for another architecture or it lacks its #! line."
            ),
            None => "build the image, and each binary and library in it, for the node's architecture.".into(),
        },
        ForeignTool => format!(
            "get {} for the node's architecture: let the script or Dockerfile that downloads it choose by `uname -m` or TARGETARCH.",
            cause.name(Name::Path).unwrap_or("the tool")
        ),
        NoLoader => "build the binary for the architecture of its image, as with TARGETARCH in a Dockerfile: the image has no loader for the one that it was built for.".into(),
        Emulated => "use an image built for the node's own architecture: this one runs under an emulator (QEMU or Rosetta), and crashed there.".into(),
        SystemCallMissing => "compare `uname -m` in the container with the node's. If they differ, use an image built for the node: the emulator lacks this system call. If not, the node's kernel lacks it.".into(),
        PageSize => "use a build for the node's page size, which `getconf PAGESIZE` prints: configure jemalloc with `--with-lg-page=16`, and link with `-z max-page-size=65536`. Or run it on a kernel with 4 KB pages.".into(),
        AddressSize => "use a build that assumes no size of addresses, such as one with gperftools in place of TCMalloc, or a kernel with the size that it assumes; `zgrep VA_BITS /proc/config.gz` shows the node's, and TCMalloc needs 48.".into(),
        Instruction => "use a build for an older CPU, or a node whose CPU has the instructions that this one needs; `lscpu` on the node lists them. An emulator or a virtual machine may hide some.".into(),
        _ => return None,
    })
}
