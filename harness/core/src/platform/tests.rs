use serde_json::{Value, json};

use super::*;
use crate::evidence::{Evidence, Object, Observed};
use crate::results::Verdict;

fn workload(kind: &str, name: &str, image: &str, more: Value) -> Object {
    let mut spec = json!({"containers": [{"name": name, "image": image}]});
    spec.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    let (version, spec) = match kind {
        "Pod" => ("v1", spec),
        "CronJob" => ("batch/v1", json!({"jobTemplate": {"spec": {"template": {"spec": spec}}}})),
        _ => ("apps/v1", json!({"template": {"spec": spec}})),
    };
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": name, "uid": name}, "spec": spec}).into()
}

fn deployment(name: &str, image: &str, more: Value) -> Object {
    workload("Deployment", name, image, more)
}

fn shop(container: Value) -> Object {
    let mut main = json!({"name": "shop", "image": "example.test/shop:1"});
    main.as_object_mut().unwrap().extend(container.as_object().cloned().unwrap_or_default());
    deployment("shop", "", json!({"containers": [main]}))
}

fn custom(spec: Value) -> Object {
    json!({"apiVersion": "example.test/v1", "kind": "Cluster", "metadata": {"name": "db"}, "spec": spec}).into()
}

fn config_map(data: Value) -> Object {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": data}).into()
}

fn pinned(arch: &str) -> Value {
    json!({"nodeSelector": {"kubernetes.io/arch": arch}})
}

fn software(objects: &[Object]) -> PlatformSoftware {
    let mut software = PlatformSoftware::named("shop");
    software.add(PlatformValues::default(), objects);
    software
}

fn tried(setting: &str, is_guess: bool) -> Option<PlatformValues> {
    let (key, text) = setting.split_once('=').unwrap();
    let value = serde_json::from_str(text).unwrap_or(json!(text));
    let values = key.rsplit('.').fold(value, |inner, key| json!({key: inner}));
    PlatformValues::tried(vec!["--set".into(), setting.into()], &values, is_guess)
}

fn set(setting: &str) -> PlatformValues {
    tried(setting, false).unwrap()
}

/// An image whose name says `amd64` is for that alone. One that says `absent` cannot be checked.
fn report(software: &PlatformSoftware, promised: &[&str]) -> PlatformsReport {
    let targets = Targets::new(&promised.iter().map(|name| name.parse().unwrap()).collect::<Vec<_>>());
    let answer = |Question { image, platform, .. }: &Question| match image {
        _ if image.contains("absent") => Judgement::Unchecked("it is absent".into()),
        _ if image.contains("chart") => Judgement::NotAnImage,
        _ if platform.arch == "amd64" => Judgement::Judged(Vec::new()),
        _ if image.contains("amd64") => Judgement::Judged(vec![image::no_entry(platform, &[Platform::linux("amd64")])]),
        _ if image.contains("foreign") => {
            Judgement::Judged(vec![DefectKind::ForeignProgram.because("is foreign".into())])
        }
        _ => Judgement::Judged(Vec::new()),
    };
    let questions = software.questions(&targets.platforms).into_iter();
    PlatformsReport::new(software, &targets, &questions.map(|question| (question.clone(), answer(&question))).collect())
}

fn on_arm64(software: &PlatformSoftware) -> PlatformReport {
    report(software, &["arm64"]).platforms.remove(0)
}

fn flaws(objects: &[Object]) -> Vec<String> {
    let names = on_arm64(&software(objects)).flaws.into_iter().map(|flaw| flaw.name);
    names.map(|name| name.replace("platform-arm64-", "")).collect()
}

fn asked(objects: &[Object]) -> Vec<String> {
    let images = software(objects).questions(&[Platform::linux("arm64")]).into_iter().map(|question| question.image);
    images.filter(|image| image != "example.test/shop:1").collect()
}

#[test]
fn a_platform_is_read_as_people_write_it() {
    for (text, name) in [
        ("linux/arm64", "platform-arm64"),
        (" Linux/AArch64 ", "platform-arm64"),
        ("linux/arm64/v8", "platform-arm64"),
        ("x86_64", "platform-amd64"),
        ("linux/arm", "platform-arm-v7"),
        ("windows/amd64", "platform-windows-amd64"),
    ] {
        assert_eq!(text.parse::<Platform>().unwrap().check_name(), name);
    }
    for (text, reason) in [
        ("linux/arm46", "arm64"),
        ("arm64/linux", "no node has the system"),
        ("linux/amd64,linux/arm64", "is a list"),
        ("linux/arm/seven", "unknown variant"),
        ("", "unknown architecture"),
    ] {
        let error = text.parse::<Platform>().unwrap_err();
        assert!(error.contains(reason), "{error}");
    }
}

#[test]
fn a_node_takes_older_variants_in_containerds_order() {
    for (node, taken, refused) in [
        ("linux/amd64/v3", &["amd64/v3", "amd64/v2", "amd64", "386"][..], "amd64/v4"),
        ("linux/arm64/v9.1", &["arm64/v9.1", "arm64/v9", "arm64/v8.6", "arm64", "arm/v8", "arm/v5"], "arm64/v8.7"),
        ("linux/arm/v6", &["arm/v6", "arm/v5"], "arm/v7"),
    ] {
        let node: Platform = node.parse().unwrap();
        let preference = |name: &str| node.preference(&format!("linux/{name}").parse().unwrap());
        assert!(taken.iter().map(|name| preference(name).unwrap()).is_sorted_by(|a, b| a < b), "{node}");
        assert_eq!(preference(refused), None);
    }
}

#[test]
fn a_suite_names_its_platforms_and_no_scenario_after_one() {
    let parse = |rest: &str| {
        let text = format!("{{version: 1, name: s, steps: [{{name: i, run: x}}], {rest}}}");
        crate::suite::parse(&text, "s.yaml".as_ref(), &Default::default()).map_err(|invalid| invalid.to_string())
    };
    assert_eq!(parse("platforms: linux/arm64").unwrap()[0].platforms, [Platform::linux("arm64")]);
    assert!(parse("platforms: [linux/arm46]").unwrap_err().contains("unknown architecture"));
    assert!(parse("platforms: [arm64], scenarios: [{name: platform-arm64}]").unwrap_err().contains("has this name"));
}

#[test]
fn a_gap_names_the_image_the_object_the_values_and_the_fix() {
    let mut software = software(&[shop(json!({}))]);
    let init = json!({"initContainers": [{"name": "wait", "image": "example.test/wait:amd64"}]});
    software.add(set("backup.enabled=true"), &[workload("CronJob", "backup", "example.test/shop:1", init)]);
    software.add(set("other=1"), &[deployment("other", "example.test/wait:amd64", json!({}))]);
    let [flaw] = &on_arm64(&software).flaws[..] else { panic!("one image is one flaw") };
    assert_eq!(
        flaw.summary,
        "Image example.test/wait:amd64, of container wait in CronJob backup, has no entry for linux/arm64, only for \
         linux/amd64. It comes with --set backup.enabled=true."
    );
    assert_eq!((flaw.name.as_str(), flaw.counts, flaw.values), ("platform-arm64-wait", true, 1));
    assert!(flaw.fix.starts_with("publish the image for linux/arm64"));
}

#[test]
fn an_image_is_found_however_it_is_handed_to_an_operator() {
    let name = "example.test/agent:1";
    let env = |pairs: &[(&str, &str)]| {
        shop(json!({"env": pairs.iter().map(|(name, value)| json!({"name": name, "value": value})).collect::<Value>()}))
    };
    for object in [
        env(&[("RELATED_IMAGE_AGENT", name)]),
        env(&[("DEFAULT_AGENT", name)]),
        env(&[("AGENT_IMAGE", "example.test/agent"), ("AGENT_IMAGE_TAG", "1")]),
        env(&[("AGENT_IMAGE_REPOSITORY", "example.test/agent"), ("AGENT_IMAGE_TAG", "1")]),
        env(&[("IMAGES", "3.1=example.test/agent:1\n")]),
        shop(json!({"args": [format!("--agent-image={name}")]})),
        shop(json!({"args": ["--agent-image-repository=example.test/agent", "--agent-image-tag=1"]})),
        shop(json!({"args": ["-agentImage", name, "--listen", "localhost:8080"]})),
        shop(json!({"args": [format!("--config-reloader={name}")]})),
        shop(json!({"command": ["sh", "-c", format!("exec run \\\n --image '{name}'")]})),
        custom(json!({"imageName": name})),
        custom(json!({"agents": [{"image": name}]})),
        custom(json!({"images": [name]})),
        custom(json!({"image": {"registry": "example.test", "repository": "agent", "tag": "1"}})),
        custom(json!({"image": "example.test/agent", "version": "1"})),
        custom(json!({"pod": {"spec": {"containers": [{"name": "a", "image": name}]}}})),
        config_map(json!({"AGENT_IMAGE": name})),
        config_map(json!({"config.yaml": format!("# image: example.test/old:1\nagent:\n  image: \"{name}\"\n")})),
        config_map(json!({"config.json": json!({"agent": {"image": name}}).to_string()})),
    ] {
        assert_eq!(asked(&[shop(json!({})), object.clone()]), [name], "{}", *object);
    }
    assert_eq!(asked(&[env(&[("HELPER_IMAGE", "busybox:1.37")])]), ["docker.io/library/busybox:1.37"]);
}

#[test]
fn what_only_looks_like_an_image_is_not_asked_for() {
    for (name, value) in [
        ("REDIS", "redis:6379"),
        ("IMAGE_PROXY", "imgproxy:8080"),
        ("IMAGE_REGISTRY", "localhost:5000"),
        ("IMAGE_URL", "https://example.test/logo:1"),
        ("AGENT_IMAGE", "example.test/agent"),
        ("AGENT_IMAGE", "$(REGISTRY)/agent:1"),
        ("TAINT", "node-role.kubernetes.io/master:NoSchedule"),
        ("SERVICE", "kube-system/dns:53"),
        ("AGENT_IMAGE_AMD64", "example.test/agent:1"),
        ("WINDOWS_IMAGE", "example.test/agent:1"),
    ] {
        assert_eq!(asked(&[shop(json!({"env": [{"name": name, "value": value}]}))]), [""; 0], "{name}={value}");
    }
    let twins = custom(json!({"images": ["example.test/agent:1-amd64", "example.test/agent:1-arm64"]}));
    assert_eq!(asked(&[twins]), ["example.test/agent:1-arm64"]);
}

#[test]
fn a_guess_or_a_chart_that_is_no_image_is_passed_over() {
    let args = ["--source=example.test/absent:1", "--image=example.test/chart:1"];
    let report = report(&software(&[shop(json!({"args": args}))]), &["arm64"]);
    assert_eq!((report.images.len(), report.platforms[0].unchecked.len()), (1, 0));
}

#[test]
fn a_selector_or_affinity_that_shuts_the_platform_out_is_a_gap() {
    let rule =
        |operator: &str, arch: &[&str]| json!({"key": "kubernetes.io/arch", "operator": operator, "values": arch});
    let required = |terms: &[&[Value]]| {
        let terms: Value = terms.iter().map(|rules| json!({"matchExpressions": rules})).collect();
        json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}})
    };
    let zone = || json!({"key": "zone", "operator": "In", "values": ["a"]});
    let preferred = json!([{"weight": 1, "preference": {"matchExpressions": [rule("In", &["amd64"])]}}]);
    for (placement, is_gap) in [
        (pinned("amd64"), true),
        (pinned("aarch64"), true),
        (json!({"nodeSelector": {"beta.kubernetes.io/arch": "amd64"}}), true),
        (required(&[&[zone(), rule("In", &["amd64", "s390x"])]]), true),
        (required(&[&[rule("NotIn", &["arm64"])]]), true),
        (pinned("arm64"), false),
        (json!({"nodeSelector": {"kubernetes.io/os": "linux"}}), false),
        (required(&[&[rule("In", &["amd64", "arm64"])]]), false),
        (required(&[&[rule("In", &["amd64"])], &[rule("In", &["arm64"])]]), false),
        (required(&[&[rule("In", &["amd64"])], &[zone()]]), false),
        (json!({"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}}}), false),
    ] {
        let expected = &["worker-placement"][..usize::from(is_gap)];
        assert_eq!(flaws(&[deployment("worker", "example.test/a:1", placement.clone())]), expected, "{placement}");
    }
    let operand = custom(json!({"image": "example.test/db:amd64", "pod": pinned("amd64")}));
    assert_eq!(flaws(&[operand]), ["db-placement"]);
}

#[test]
fn only_a_sibling_makes_up_for_a_pinned_workload_whose_image_is_then_not_judged() {
    let agent = || deployment("agent-amd64", "example.test/agent:amd64", pinned("amd64"));
    for (other, is_sibling) in [
        (deployment("agent-arm64", "example.test/b:1", pinned("arm64")), true),
        (deployment("agent", "example.test/b:1", json!({})), true),
        (deployment("graviton", "example.test/agent:2", pinned("arm64")), true),
        (deployment("agent-s390x", "example.test/agent:2", pinned("s390x")), false),
        (deployment("server", "example.test/agent:2", json!({})), false),
        (deployment("cache", "example.test/cache:1", pinned("arm64")), false),
    ] {
        let flaws = flaws(&[agent(), other.clone()]);
        assert_eq!(flaws.first().map(String::as_str), (!is_sibling).then_some("agent-amd64-placement"), "{}", *other);
    }
    let windows =
        deployment("exporter", "example.test/a:amd64", json!({"nodeSelector": {"kubernetes.io/os": "windows"}}));
    assert_eq!(flaws(&[shop(json!({})), windows.clone()]), [""; 0]);
    assert_eq!(flaws(&[windows]), ["exporter-placement"]);
}

#[test]
fn what_the_values_themselves_choose_is_not_the_softwares_fault() {
    let mut software = software(&[shop(json!({})), deployment("db", "example.test/db:1", json!({}))]);
    software.add(set("nodeSelector.arch=amd64"), &[deployment("db", "example.test/db:1", pinned("amd64"))]);
    software.add(set("image.arch=amd64"), &[deployment("db", "example.test/db:amd64", json!({}))]);
    software.add(tried("suffix=absent", true).unwrap(), &[deployment("db", "example.test/db:absent", json!({}))]);
    software.add(set("db.image=example.test/absent:2"), &[deployment("db", "example.test/absent:2", json!({}))]);
    software.add(set("db.image=other.test/amd:1"), &[deployment("db", "other.test/foreign:1", json!({}))]);
    software.add(tried("image.tag=absent", true).unwrap(), &[deployment("db", "example.test/db:absent", json!({}))]);
    software.add(set("nodeSelector.arch=mips"), &[deployment("db", "example.test/db:1", pinned("mips"))]);
    assert_eq!([tried("image.tag=0", false), tried("global.imageRegistry=", true)], [None, None]);
    let report = on_arm64(&software);
    assert_eq!((report.flaws, report.unchecked), (Vec::new(), Vec::new()));

    software.add(
        set("fast=true"),
        &[deployment("db", "example.test/db:1", json!({"nodeSelector": {"kubernetes.io/arch": "amd64"}}))],
    );
    assert!(on_arm64(&software).flaws[0].summary.ends_with("asks for amd64. It comes with --set fast=true."));
}

#[test]
fn what_a_manifest_has_for_one_architecture_is_minor() {
    let run = |script: &str| shop(json!({"command": ["sh", "-c", script]}));
    let mount =
        |path: &str| deployment("shop", "example.test/shop:1", json!({"volumes": [{"hostPath": {"path": path}}]}));
    let bundle = |labels: Value| {
        let metadata = json!({"name": "shop", "labels": labels});
        json!({"apiVersion": "operators.coreos.com/v1alpha1", "kind": "ClusterServiceVersion", "metadata": metadata})
            .into()
    };
    let download = "curl -LO https://example.test/linux/amd64/kubectl?token=secret";
    let with_script = json!({
        "containers": [{"name": "a", "image": "example.test/shop:1", "volumeMounts": [{"name": "v", "mountPath": "/s"}]}],
        "volumes": [{"name": "v", "configMap": {"name": "settings"}}],
    });
    let mounted =
        |script: &str| vec![deployment("shop", "", with_script.clone()), config_map(json!({"run.sh": script}))];
    for (broken, sound, name) in [
        (vec![run(download)], vec![run("curl -LO https://example.test/linux/$ARCH/kubectl")], "shop-download"),
        (mounted(download), mounted(&format!("[ $(uname -m) != x86_64 ] || {download}")), "shop-download"),
        (vec![mount("/lib64")], vec![mount("/lib/modules")], "shop-host-path"),
        (vec![mount("/usr/lib/x86_64-linux-gnu")], vec![mount("/lib64x")], "shop-host-path"),
        (
            vec![bundle(json!({}))],
            vec![bundle(json!({"operatorframework.io/arch.arm64": "supported"}))],
            "shop-bundle-label",
        ),
    ] {
        assert_eq!((flaws(&broken), flaws(&sound)), (vec![name.to_owned()], Vec::new()));
        let report = report(&software(&broken), &["amd64", "arm64"]);
        let flaw = &report.platforms[1].flaws[0];
        assert!(report.platforms[0].flaws.is_empty() && !flaw.counts && !flaw.summary.contains("secret"));
    }
}

#[test]
fn with_no_promise_a_gap_counts_only_where_the_main_workload_runs() {
    let cache = || deployment("db", "example.test/db:amd64", json!({}));
    let unpromised = |main: Object| report(&software(&[cache(), main]), &[]).platforms.remove(1);
    let counts = |report: PlatformReport| report.flaws.iter().map(|flaw| flaw.counts).collect::<Vec<_>>();

    assert_eq!(counts(unpromised(shop(json!({})))), [true]);
    assert_eq!(counts(unpromised(shop(json!({"image": "example.test/foreign:1"})))), [true, true]);
    assert_eq!(counts(unpromised(shop(json!({"image": "example.test/absent:1"})))), [false]);
    let sidecar_first = json!([{"name": "proxy", "image": "example.test/proxy:amd64"}, {"name": "shop", "image": "example.test/shop:1"}]);
    assert_eq!(counts(unpromised(deployment("shop", "", json!({"containers": sidecar_first})))), [true, true]);
    for (main, why) in [
        (shop(json!({"image": "example.test/shop:amd64"})), "its main image, example.test/shop:amd64, has no entry"),
        (deployment("shop", "example.test/shop:1", pinned("amd64")), "Deployment shop cannot be placed"),
    ] {
        let report = unpromised(main);
        assert!(report.flaws.is_empty() && report.not_meant.as_ref().unwrap().contains(why), "{report:?}");
    }
}

#[test]
fn a_node_image_is_checked_if_it_is_pinned_and_counts_if_the_platform_is_promised() {
    let mut software = software(&[shop(json!({}))]);
    let config = json!({"nodes": [{"image": format!("example.test/node-amd64@sha256:{}", "a".repeat(64))}, {}]});
    software.add_nodes(&config, Some("example.test/absent:1"));
    let promised = on_arm64(&software);
    assert!(
        promised.flaws[0].counts
            && promised.flaws[0].summary.contains("of kind's nodes")
            && promised.unchecked.is_empty()
    );
    assert!(!report(&software, &[]).platforms[1].flaws[0].counts);
}

#[test]
fn of_an_attempt_the_pods_under_test_are_checked_where_their_owners_can_land() {
    let owned = |pod: Object, kind: &str, owner: &str| {
        let mut pod = (*pod).clone();
        pod["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "apps/v1", "kind": kind, "name": owner, "uid": owner}]);
        Object::from(pod)
    };
    let seen = |(object, touched)| -> Observed {
        serde_json::from_value(json!({"object": object, "touched": touched, "history": []})).unwrap()
    };
    let objects = [
        (owned(workload("Pod", "agent-x", "example.test/agent:amd64", json!({})), "DaemonSet", "agent"), true),
        (workload("DaemonSet", "agent", "example.test/agent:amd64", pinned("amd64")), true),
        (owned(workload("Pod", "shop-x", "example.test/injected:amd64", json!({})), "Deployment", "shop"), true),
        (shop(json!({})), true),
        (workload("Pod", "bystander", "example.test/bystander:amd64", json!({})), false),
    ];
    let mut software = PlatformSoftware::default();
    software
        .add_attempt(PlatformValues::default(), &Evidence { objects: objects.map(seen).into(), ..Evidence::default() });
    let flaws = on_arm64(&software).flaws;
    let objects: Vec<_> = flaws.iter().map(|flaw| (flaw.kind, flaw.object.as_ref().unwrap().name.as_str())).collect();
    assert_eq!(objects, [(DefectKind::NoEntry, "shop"), (DefectKind::Placement, "agent")]);
}

#[test]
fn an_image_that_was_not_checked_is_neither_a_pass_nor_a_finding() {
    let verdict = |images: &[&str]| {
        let objects: Vec<_> = images.iter().map(|image| deployment(image, image, json!({}))).collect();
        on_arm64(&software(&objects)).attempt(&[]).verdict
    };
    assert_eq!(verdict(&["sound"]), Verdict::Passed);
    assert_eq!(verdict(&["sound", "absent"]), Verdict::Error);
    assert_eq!(verdict(&["amd64", "absent"]), Verdict::Failed);
    assert_eq!(verdict(&[]), Verdict::Error);
}

#[test]
fn the_table_has_each_image_once() {
    let objects = [
        shop(json!({})),
        deployment("agent", "agent:amd64", pinned("amd64")),
        deployment("db", "db:amd64", json!({})),
        deployment("web", "absent", json!({})),
        deployment("web-too", "absent", json!({})),
    ];
    assert_eq!(
        table(&report(&software(&objects), &["amd64", "arm64"]).images),
        [
            "image                linux/amd64  linux/arm64",
            "absent               not-tried    not-tried",
            "agent:amd64          yes          not-placed",
            "db:amd64             yes          no",
            "example.test/shop:1  yes          yes",
        ]
    );
}
