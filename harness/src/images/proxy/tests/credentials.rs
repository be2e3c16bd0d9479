//! Each credential goes to the host that asked for it, and to no other.

use serde_json::json;

use super::*;

/// `robot:secret`
const LOGIN: &str = "Basic cm9ib3Q6c2VjcmV0";

type Heard = Arc<Mutex<Vec<String>>>;

#[derive(Clone, Copy)]
enum Wants {
    Nothing,
    Password,
    /// This token, which its token service gives to anyone.
    Token(&'static str),
    /// A token that takes [`LOGIN`], or a POST.
    PrivateToken,
}

/// A registry that notes each `Authorization` header that it gets, and then redirects to `next` or serves the image.
fn registry(wants: Wants, next: Option<&Server>) -> (impl Fn(&Request<Incoming>) -> Answer + Clone + use<>, Heard) {
    let (heard, next) = (Heard::default(), next.map(|server| server.address.clone()));
    let record = heard.clone();
    let handler = move |request: &Request<Incoming>| {
        let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap().to_owned());
        let given = header("authorization");
        record.lock().extend(given.clone());
        let token = if let Wants::Token(token) = wants { token } else { "private" };
        if request.uri().path() == "/auth" {
            let may = token != "private" || given.as_deref() == Some(LOGIN) || request.method() == Method::POST;
            return if may { answer(200, &[], json!({"token": token}).to_string()) } else { answer(403, &[], "") };
        }
        let challenge = match wants {
            Wants::Nothing => None,
            Wants::Password => (given.as_deref() != Some(LOGIN)).then(|| r#"Basic realm="test""#.to_owned()),
            _ => (given != Some(format!("Bearer {token}")))
                .then(|| format!(r#"Bearer realm="http://{}/auth",service="test""#, header("host").unwrap())),
        };
        match (challenge, &next) {
            (Some(challenge), _) => answer(401, &[("www-authenticate", &challenge)], ""),
            (None, Some(next)) => answer(307, &[("location", &format!("http://{next}{}", request.uri()))], ""),
            (None, None) => open_registry(request),
        }
    };
    (handler, heard)
}

/// As containerd does it: the first challenge is met, and the same header is then sent with every request.
async fn pull(rig: &Rig, secret: Option<&str>) -> StatusCode {
    let first = rig.head("manifests/1").await;
    let mut headers = http::HeaderMap::new();
    headers.extend(secret.map(|secret| (http::header::AUTHORIZATION, secret.parse().unwrap())));
    if first.status() == 401 && realm(&first).starts_with("http") {
        let answer = rig.client.get(realm(&first)).headers(headers.clone()).send().await.unwrap();
        let Some(token) = auth::bearer(&answer.bytes().await.unwrap()) else { return StatusCode::FORBIDDEN };
        headers.insert("authorization", token);
    }
    rig.request(Method::GET, &manifest_path()).headers(headers).send().await.unwrap().status()
}

fn distinct(heard: &Heard) -> Vec<String> {
    heard.lock().iter().cloned().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

#[tokio::test]
async fn behind_a_redirect_each_host_gets_its_own_credential_and_no_other() {
    for (first, second, secret, first_heard, second_heard) in [
        (Wants::Nothing, Wants::Token("b"), None, vec![], vec!["Bearer b"]),
        (Wants::Nothing, Wants::PrivateToken, Some(LOGIN), vec![], vec![LOGIN, "Bearer private"]),
        (Wants::Nothing, Wants::Password, Some(LOGIN), vec![], vec![LOGIN]),
        (Wants::Token("a"), Wants::Token("b"), None, vec!["Bearer a"], vec!["Bearer b"]),
        (Wants::Password, Wants::Token("b"), Some(LOGIN), vec![LOGIN], vec!["Bearer b"]),
    ] {
        let (handler, by_second) = registry(second, None);
        let second = Server::start(handler).await;
        let (handler, by_first) = registry(first, Some(&second));
        assert_eq!(pull(&Rig::new(handler).await, secret).await, 200, "{first_heard:?} {second_heard:?}");
        assert_eq!(distinct(&by_first), first_heard);
        assert_eq!(distinct(&by_second), second_heard);
    }
}

#[tokio::test]
async fn a_kind_configs_login_is_used_for_its_own_host_only() {
    let password = "username = 'robot'\npassword = 'secret'";
    for (wants, login) in [
        (Wants::PrivateToken, password),
        (Wants::PrivateToken, "auth = 'cm9ib3Q6c2VjcmV0'"),
        (Wants::PrivateToken, "identitytoken = 'refresh'"),
        (Wants::Password, password),
    ] {
        let (handler, heard) = registry(wants, None);
        let rig = Rig::new(handler).await;
        let log_in_to = |host: &str| {
            let patch = format!("[plugins.'io.containerd.grpc.v1.cri'.registry.configs.'{host}'.auth]\n{login}");
            *rig.proxy.shared.upstream.auth.logins.lock() = login::of(&json!({"containerdConfigPatches": [patch]}));
        };
        log_in_to("127.0.0.1:1");
        assert!(pull(&rig, None).await.is_client_error() && heard.lock().is_empty(), "{login}");
        log_in_to(&rig.registry.address);
        assert_eq!(pull(&rig, None).await, 200, "{login}");
    }
}
