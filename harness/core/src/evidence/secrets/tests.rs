use serde_json::json;

use super::*;
use crate::health;

fn secret(value: &str) -> Object {
    let copy = json!({"kubectl.kubernetes.io/last-applied-configuration": format!("stringData: {value}")});
    let data = json!({"password": BASE64_STANDARD.encode(value)});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"annotations": copy}, "data": data}).into()
}

fn secrets_of(values: &[&str]) -> Secrets {
    let mut secrets = Secrets::default();
    values.iter().for_each(|value| secrets.learn(&secret(value)));
    secrets
}

fn mask_of(values: &[&str]) -> Mask {
    secrets_of(values).mask()
}

#[test]
fn every_form_of_a_secret_gets_its_one_placeholder() {
    let mask = mask_of(&["another one", "Zq7&\"it's <é/9\n"]);
    let forms = [
        "Zq7&\"it's <é/9",
        r#"Zq7&\"it's <é/9"#,
        r#"Zq7\u0026\"it's \u003cé/9"#,
        r#"Zq7\\u0026\\\"it's \\u003cé/9"#,
        r#"Zq7&\"it's <\u00e9\/9"#,
        "Zq7%26%22it%27s%20%3C%C3%A9%2F9",
        "Zq7&%22it's%20%3c%c3%a9/9",
        "Zq7%26%22it%27s+%3C%C3%A9%2F9",
        r#"Zq7&"it'\''s <é/9"#,
        &BASE64_STANDARD.encode("Zq7&\"it's <é/9\n"),
    ];
    for form in forms {
        assert_eq!(mask.text(&format!(r"1%20\n {form} another one")), r"1%20\n [masked:2] [masked:1]", "{form}");
    }
}

#[test]
fn a_value_is_masked_inside_base64_at_any_offset() {
    let mask = mask_of(&["tr0ub4dor&3"]);
    for user in ["", "a:", "ab:", "abc:"] {
        let masked = mask.text(&BASE64_STANDARD.encode(format!("{user}tr0ub4dor&3")));
        assert!(masked.contains("[masked:1]") && masked.len() <= 20, "{masked}");
    }
}

#[test]
fn values_that_overlap_leave_no_part_of_either() {
    assert_eq!(mask_of(&["abcdefgh", "efghijkl"]).text("<abcdefghijkl>"), "<[masked:1]>");
}

#[test]
fn a_long_value_is_masked_whole_or_cut_short() {
    let value = "é1".repeat(100_000);
    let mask = mask_of(&[&value]);
    assert_eq!(mask.text(&format!("<{value}>")), "<[masked:1]>");
    assert_eq!(mask.text(&format!("<{}è>", &value[..300])), "<[masked:1]>");
}

fn mask_of_data(data: &[(&str, &str)]) -> Mask {
    let data: Value = data.iter().map(|(key, value)| (*key, BASE64_STANDARD.encode(value))).collect();
    let mut secrets = Secrets::default();
    secrets.learn(&json!({"apiVersion": "v1", "kind": "Secret", "data": data}).into());
    secrets.mask()
}

#[test]
fn a_short_password_is_masked_in_every_form() {
    for password in ["hunter2", "letmein", "qwerty", "x7!k", "493817", "hunter2\n"] {
        let (mask, bare) = (mask_of(&[password]), password.trim());
        for (before, after) in [("login ", " refused"), ("mysql -p", ""), (r#""a\n"#, r#"\n""#), ("user%3A", "%40db")] {
            assert_eq!(mask.text(&format!("{before}{bare}{after}")), format!("{before}[masked:1]{after}"));
        }
        assert_eq!(mask.text(&BASE64_STANDARD.encode(password)), "[masked:1]");
    }
    assert!(mask_of(&["hunter2"]).text(&BASE64_STANDARD.encode("admin:hunter2")).contains("[masked:1]"));
    assert_eq!(mask_of(&["tail"]).text("tail, in detail"), "[masked:1], in detail");
    assert_eq!(mask_of_data(&[("value", "hunter2")]).text("got hunter2"), "got [masked:1]");
}

#[test]
fn a_password_that_is_a_common_word_is_masked_only_where_it_is_given_as_one() {
    let mask = mask_of(&["admin"]);
    for given in
        ["DB_PASSWORD=*", r#"{"adminPassword": "*"}"#, "login --password * now", "curl -u admin:* a", "a://admin:*@b"]
    {
        assert_eq!(mask.text(&given.replace('*', "admin")), given.replace('*', "[masked:1]"));
    }
    let ordinary = "user admin lacks cluster-admin; username: admin, key: admin, password: administrator";
    assert_eq!(mask.text(ordinary), ordinary);
    let mut variables = json!([{"name": "USER", "value": "admin"}, {"name": "PASS", "value": "admin"}]);
    mask.value(&mut variables);
    assert_eq!([&variables[0]["value"], &variables[1]["value"]], ["admin", "[masked:1]"]);
    let stored = mask.object(&secret("admin"));
    assert_eq!(stored["data"], json!({"password": "[masked]"}));
    assert!(!stored.to_string().contains("admin"));
}

#[test]
fn the_short_settings_beside_a_password_are_left_alone() {
    let data = [("username", "ledger"), ("port", "5432"), ("sslmode", "disable"), ("env", "qa"), ("auth", "true")];
    let text = "ledger on 5432 in qa: disable auth: true";
    assert_eq!(mask_of_data(&data).text(text), text);
}

#[test]
fn a_password_in_a_url_is_masked_without_being_known() {
    let token = "ghp_0123456789abcdefghijklmnopqrstuvwxyz";
    for (url, password) in [
        ("postgres://app:*@db:5432/app", "x"),
        ("redis://:*@cache", "pa/ss:w+rd="),
        ("amqp://app:*@queue/a@b", "p@ss"),
        ("http://a:80,http://me:*@b, me@example.test", "1234"),
        (r#"{"url":"https://*@git.example.test/a"}"#, token),
        ("jdbc:mysql://db/app?user=app&password=*&ssl=true", "s3cr3t"),
        ("app:*@tcp(db:3306)/app", "s3cr3t"),
    ] {
        let (url, masked) = (url.replace('*', password), url.replace('*', "[masked]"));
        assert_eq!([Mask::default().text(&url), without_url_passwords(&url).into()], [masked.as_str(); 2]);
    }
    for plain in [
        "oci://registry:5000/app@1.2.0",
        "docker://nginx:1.27@sha256:0a",
        "ssh://git@example.test:22/a",
        "https://[::1]:6443/a@b?key=a&labelSelector=token",
        "postgres://app:$(PASSWORD)@db postgres://app:${PASSWORD}@db postgres://app:[masked:1]@db",
    ] {
        assert_eq!(without_url_passwords(plain), plain);
    }
}

#[test]
fn the_password_of_a_url_in_an_object_is_masked_alone_unless_it_is_an_examples() {
    let data = json!({"url": "amqp://app:s3cr3t@queue", "help": "such as amqp://user:password@host"});
    let mut secrets = Secrets::default();
    secrets.learn(&json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data}).into());
    let masked = secrets.mask().text("wrong password s3cr3t");
    assert!(masked.starts_with("wrong password [masked:"), "{masked}");
}

#[test]
fn keys_and_tokens_are_masked_without_being_known() {
    let mask = Mask::default();
    assert_eq!(mask.text("Bearer eyJhbGciOiJSUzI1.eyJzdWIiOiJ4In0.c2ln end"), "Bearer [masked] end");
    for kind in ["RSA ", "EC ", ""] {
        let key = format!("-----BEGIN {kind}PRIVATE KEY-----\nMIIEow\n-----END {kind}PRIVATE KEY-----");
        assert_eq!(mask.text(&format!("a {key} b")), "a [masked] b");
        assert_eq!(mask.text(&format!("key: {}", BASE64_STANDARD.encode(&key))), "key: [masked]");
    }
}

#[test]
fn a_helm_release_is_masked_by_its_form_and_never_kept() {
    let payload = BASE64_STANDARD.encode([&[0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 2, 0xff][..], &[7; 90]].concat());
    let stored = BASE64_STANDARD.encode(&payload);
    let release =
        json!({"apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1", "data": {"release": stored}});
    let mut secrets = Secrets::default();
    secrets.learn_request(release.to_string().as_bytes());
    secrets.learn(&release.into());
    assert!(secrets.forms.is_empty());
    assert_eq!(secrets.mask().text(&format!("{payload} {stored}")), "[masked] [masked]");
}

#[test]
fn the_secrets_inside_a_value_are_masked_alone() {
    let login = BASE64_STANDARD.encode("robot$deploy:only-in-auth");
    let registry = json!({"auths": {"r.example.test": {"auth": login}, "s": {"password": "spelled-out"}}}).to_string();
    let mask = mask_of(&[&registry, "postgres://app:p%40ssw0rd!@db/app", "host: database\napi_key: \"in-a-file\""]);
    for part in [&login, "robot$deploy", "only-in-auth", "spelled-out", "p@ssw0rd!", "in-a-file"] {
        assert!(mask.text(part).starts_with("[masked:"), "{part}");
    }
    assert_eq!(mask.text("r.example.test database"), "r.example.test database");
}

#[test]
fn a_variable_is_masked_when_it_is_listed_or_its_name_looks_secret() {
    let is_masked = |name: &str, value: &str| {
        let mut secrets = Secrets::default();
        secrets.learn_variables([(name, value)], &["LICENCE".into()]);
        secrets.mask().text(value) != value
    };
    for name in ["API_TOKEN", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "db_pass", "clientSecret", "LICENCE"] {
        assert!(is_masked(name, "some-value"), "{name}");
    }
    for name in ["PWD", "OLDPWD", "PATH", "SSH_AUTH_SOCK", "TOKEN_FILE", "SECRET_NAME", "KEYBOARD", "GIT_AUTHOR"] {
        assert!(!is_masked(name, "some-value"), "{name}");
    }
    assert!(is_masked("LICENCE", "1234") && !is_masked("API_TOKEN", "true"));
    assert!(is_masked("DB_PASS", "hunter2") && !is_masked("TOKEN_TTL", "3600"));
    assert!(is_masked("HTTPS_PROXY", "http://me:some-value@proxy"));
}

#[test]
fn a_secret_that_was_only_asked_for_is_learnt_from_any_kind_of_request() {
    let field = |number: u8, bytes: &[u8]| [&[number << 3 | 2, bytes.len() as u8], bytes].concat();
    let entry = [field(1, b"password"), field(2, b"never-stored")].concat();
    let secret = [field(1, &field(1, b"db")), vec![5 << 3, 1], field(2, &entry)].concat();
    let protobuf = [b"k8s\0".to_vec(), field(1, b""), field(2, &secret)].concat();
    let bodies: [&[u8]; 6] = [
        br#"{"stringData": {"password": "never-stored", "port": 5432}}"#,
        br#"{"data": {"password": "bmV2ZXItc3RvcmVk"}}"#,
        br#"{"data": {"password": "never-stored"}}"#,
        br#"[{"op": "add", "path": "/data/password", "value": "bmV2ZXItc3RvcmVk"}]"#,
        b"kind: Secret\nstringData:\n  password: never-stored\n",
        &protobuf,
    ];
    for body in bodies {
        let mut secrets = Secrets::default();
        secrets.learn_request(body);
        assert_eq!(secrets.mask().text("password never-stored"), "password [masked:1]");
        (0..body.len()).for_each(|cut| secrets.learn_request(&body[..cut]));
    }
}

#[test]
fn masking_changes_nothing_that_a_verdict_reads() {
    let waiting = json!({"waiting": {"reason": "CrashLoopBackOff", "message": "bad login hunter2hunter2"}});
    let pod: Object = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": "postgres-0", "creationTimestamp": "2026-01-01T00:00:00Z"},
        "spec": {"containers": [{"name": "postgres", "env": [{"name": "P", "value": "hunter2hunter2"}]}]},
        "status": {"phase": "Running", "containerStatuses": [{"name": "postgres", "state": waiting}]},
    })
    .into();
    let mut secrets = secrets_of(&["postgres", "CrashLoop", "2026-01-01", "hunter2hunter2"]);
    secrets.learn(&pod);
    let (mask, expected) = (secrets.mask(), pod.to_string().replace("hunter2hunter2", "[masked:4]"));
    assert_eq!(mask.object(&pod).to_string(), expected);
    assert_eq!(mask.object(&mask.object(&pod)).to_string(), expected);
    assert_eq!(health::problem(&mask.object(&pod)), health::problem(&pod));
    assert_eq!(mask.text("pod/postgres-0 of postgresql"), "pod/postgres-0 of [masked:1]ql");
}
