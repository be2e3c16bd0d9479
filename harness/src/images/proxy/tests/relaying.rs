use super::*;

fn cached(rig: &Rig) -> PathBuf {
    rig.cache.path().join("v1").join(digest::of(&blob()).digest())
}

#[tokio::test]
async fn the_requests_of_a_pull_are_recorded_as_one() {
    let rig = Rig::new(guarded_registry).await;
    rig.pull("1").await;
    rig.pull("1").await;
    until(|| rig.pulls().iter().all(|pull| pull.ended_at.is_some())).await;
    let seen: Vec<_> = rig.pulls().into_iter().map(|pull| (pull.image, pull.node, pull.refused, pull.bytes)).collect();
    let expected = (rig.image("1"), "worker".to_owned(), None, (manifest().len() + BLOB_SIZE) as u64);
    assert_eq!(seen, [expected.clone(), expected]);
    assert!(rig.proxy.take_pulls(Instant::now()).is_empty());
}

#[tokio::test]
async fn a_missing_image_is_recorded_as_refused() {
    let rig = Rig::new(open_registry).await;
    assert_eq!(rig.head("manifests/absent").await.status(), 404);
    assert_eq!(rig.pulls()[0].refused, Some(404));
}

#[tokio::test]
async fn a_token_is_fetched_through_the_proxy_with_the_nodes_own_secret() {
    let rig = Rig::new(guarded_registry).await;
    let realm = realm(&rig.head("manifests/1").await);
    assert!(realm.starts_with(&format!("http://{}/token/", rig.address)), "{realm}");
    for method in [Method::GET, Method::POST] {
        let asked =
            rig.client.request(method.clone(), format!("{realm}?scope=pull")).header("authorization", "Basic secret");
        assert_eq!(asked.send().await.unwrap().text().await.unwrap(), format!("{method} /auth?v=2&scope=pull"));
    }
    assert_eq!(rig.pulls()[0].refused, None);
    assert_eq!(rig.client.get(&realm).send().await.unwrap().status(), 403);
    assert_eq!(rig.pulls()[0].refused, Some(403));
    assert_eq!(rig.client.get(format!("http://{}/token/0", rig.address)).send().await.unwrap().status(), 404);
}

#[tokio::test]
async fn redirects_are_followed_and_credentials_stay_with_the_registry() {
    let storage = Server::start(|request| match request.uri().path() {
        _ if request.headers().contains_key("authorization") => answer(400, &[], ""),
        "/first" => answer(302, &[("location", "/second")], ""),
        _ => answer(200, &[], blob()),
    })
    .await;
    let elsewhere = format!("http://{}/first", storage.address);
    let rig = Rig::new(move |request| match request.uri().path() {
        _ if !request.headers().contains_key("authorization") => answer(401, &[], ""),
        "/moved" => answer(307, &[("location", &elsewhere)], ""),
        _ => answer(307, &[("location", "/moved")], ""),
    })
    .await;
    assert_eq!(rig.get(&blob_path()).await.unwrap(), blob());
}

#[tokio::test]
async fn a_registry_that_fails_is_a_502_that_says_why() {
    let looping = Rig::new(|_| answer(307, &[("location", "/again")], "")).await;
    let mut closed = Rig::new(open_registry).await;
    // Bound but not listening, so that nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    closed.registry.address = socket.local_addr().unwrap().to_string();
    for (rig, why, by) in
        [(looping, "redirects more than 10 times", RefusedBy::Proxy), (closed, "refused", RefusedBy::NoSuchRegistry)]
    {
        let response = rig.request(Method::GET, "manifests/1").send().await.unwrap();
        assert_eq!(response.status(), 502);
        let phrase = response.extensions().get::<hyper::ext::ReasonPhrase>().unwrap();
        assert!(String::from_utf8_lossy(phrase.as_bytes()).contains(why));
        assert!(response.text().await.unwrap().contains(why));
        assert_eq!(rig.pulls()[0].refused_by, Some(by));
    }
}

#[tokio::test]
async fn a_bad_certificate_is_no_reason_to_try_plain_http() {
    let mut rig = Rig::new(open_registry).await;
    let signed = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(signed.signing_key.serialize_der());
    let provider = rustls::crypto::CryptoProvider::get_default().unwrap().clone();
    let config = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let config = config.with_no_client_auth().with_single_cert(vec![signed.cert.der().clone()], key.into());
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config.unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    rig.registry.address = listener.local_addr().unwrap().to_string();
    let _server = AbortOnDropHandle::new(tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            acceptor.accept(stream).await.ok();
        }
    }));
    let said = rig.request(Method::GET, "manifests/1").send().await.unwrap().text().await.unwrap();
    assert!(said.contains("certificate"), "{said}");
}

#[tokio::test]
async fn nothing_but_a_pull_is_forwarded() {
    let rig = Rig::new(open_registry).await;
    for method in [Method::PUT, Method::POST, Method::DELETE] {
        assert_eq!(rig.request(method, "manifests/1").send().await.unwrap().status(), 405);
    }
    assert_eq!(rig.head("tags/list").await.status(), 404);
    assert_eq!(rig.registry.requests.load(Ordering::SeqCst), 0);
}

#[tokio::test]
async fn a_local_user_without_the_key_gets_nothing_from_the_cache_or_a_registry() {
    let rig = Rig::new(open_registry).await;
    rig.get(&blob_path()).await.unwrap();
    let stranger = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    for path in [blob_path(), manifest_path()] {
        let request = rig.request(Method::GET, &path).build().unwrap();
        assert_eq!(stranger.execute(request).await.unwrap().status(), 403);
        assert_eq!(rig.request(Method::GET, &path).header(hosts::KEY, "guess").send().await.unwrap().status(), 403);
    }
}

#[test]
fn strangers_are_served_only_on_loopback() {
    let (node, stranger) = ("172.18.0.2".parse().unwrap(), "172.18.0.9".parse().unwrap());
    let nodes = HashMap::from([(node, "worker".to_owned())]);
    assert_eq!(caller(&nodes, node, false), Some("worker"));
    assert_eq!(caller(&nodes, stranger, false), None);
    assert_eq!(caller(&nodes, stranger, true), Some("worker"));
}

#[tokio::test]
async fn a_blob_is_fetched_once_and_ranges_work_before_and_after() {
    let rig = Rig::new(open_registry).await;
    let range = async || {
        let response = rig.request(Method::GET, &blob_path()).header("range", "bytes=10-19").send().await.unwrap();
        assert_eq!(response.status(), 206);
        assert_eq!(response.headers()["content-range"], "bytes 10-19/100000");
        assert_eq!(response.bytes().await.unwrap(), blob()[10..20]);
    };
    range().await;
    rig.get(&blob_path()).await.unwrap();
    until(|| cached(&rig).exists()).await;
    range().await;
    assert_eq!(rig.get(&blob_path()).await.unwrap(), blob());
    assert_eq!(rig.registry.requests.load(Ordering::SeqCst), 2);
}

#[tokio::test]
async fn a_blob_with_the_wrong_digest_is_not_kept() {
    let rig = Rig::new(|_| answer(200, &[], "something else")).await;
    rig.get(&blob_path()).await.unwrap();
    let folder = rig.cache.path().join("v1");
    until(|| std::fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none())).await;
    assert_eq!(rig.get(&blob_path()).await.unwrap(), "something else");
    assert_eq!(rig.registry.requests.load(Ordering::SeqCst), 2);
}

#[tokio::test]
async fn a_cached_blob_that_was_damaged_is_never_served_whole_and_is_fetched_again() {
    let rig = Rig::new(open_registry).await;
    rig.get(&blob_path()).await.unwrap();
    until(|| cached(&rig).exists()).await;
    std::fs::write(cached(&rig), vec![0; BLOB_SIZE]).unwrap();
    assert!(rig.get(&blob_path()).await.is_err());
    assert_eq!(rig.get(&blob_path()).await.unwrap(), blob());
}

#[tokio::test]
async fn a_cache_that_cannot_be_written_does_not_stop_a_pull() {
    let rig = Rig::new(open_registry).await;
    std::fs::write(rig.cache.path().join("v1"), "in the way").unwrap();
    assert_eq!(rig.get(&blob_path()).await.unwrap(), blob());
}

#[tokio::test]
async fn a_registrys_own_429_or_5xx_is_the_machines_failure_unless_a_retry_got_through() {
    for (status, machines) in [(429, true), (503, true), (404, false), (403, false)] {
        let rig = Rig::new(move |_| answer(status, &[], "")).await;
        rig.head("manifests/1").await;
        let pull = rig.pulls().remove(0);
        assert_eq!((pull.refused_by, pull.failed_by_machine()), (Some(RefusedBy::Registry), machines), "{status}");
    }
    let asked = Arc::new(AtomicUsize::new(0));
    let rig =
        Rig::new(move |_| answer(if asked.fetch_add(1, Ordering::SeqCst) == 0 { 503 } else { 200 }, &[], "")).await;
    assert_eq!([rig.head("manifests/1").await.status(), rig.head("manifests/1").await.status()], [503, 200]);
    assert_eq!(rig.pulls().last().unwrap().refused, None);
}

#[tokio::test]
async fn a_manifest_is_fetched_once_but_a_moved_tag_is_seen_and_a_secret_is_still_needed() {
    let (gets, content) = (Arc::new(AtomicUsize::new(0)), Arc::new(Mutex::new("first")));
    let (counter, tagged) = (gets.clone(), content.clone());
    let rig = Rig::new(move |request| {
        if !request.headers().contains_key("authorization") {
            return answer(401, &[], "");
        }
        counter.fetch_add((request.method() == Method::GET).into(), Ordering::SeqCst);
        let content = *tagged.lock();
        let digest = digest::of(content.as_bytes());
        answer(200, &[("docker-content-digest", digest.as_ref()), ("content-type", "its/type")], content)
    })
    .await;
    let by_digest = format!("manifests/{}", digest::of(b"first"));
    assert_eq!(rig.get(&by_digest).await.unwrap(), "first");
    until(|| rig.cache.path().join("v1").join(digest::of(b"first").digest()).exists()).await;

    for path in [by_digest.as_str(), "manifests/1"] {
        let response = rig.request(Method::GET, path).bearer_auth("token").send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "its/type");
        assert_eq!(response.text().await.unwrap(), "first");
        assert_eq!(rig.request(Method::GET, path).send().await.unwrap().status(), 401);
    }
    assert_eq!(gets.load(Ordering::SeqCst), 1);
    *content.lock() = "second";
    assert_eq!(rig.get("manifests/1").await.unwrap(), "second");
}

#[tokio::test]
async fn localhost_is_the_node_when_the_node_listens_there_and_else_this_machine() {
    for (listens, status) in [(true, 307), (false, 200)] {
        let rig = Rig::new(open_registry).await;
        rig.proxy.shared.probe.get_or_init(|| Box::new(move |_, _| std::future::ready(listens).boxed()));
        let response = rig.head("manifests/1").await;
        assert_eq!(response.status(), status);
        if listens {
            assert_eq!(response.headers()["location"], format!("http://{}/v2/app/manifests/1", rig.registry.address));
            assert_eq!(rig.registry.requests.load(Ordering::SeqCst), 0);
        }
    }
}
