use super::*;

const NONE: SlowImagePull = SlowImagePull { delay: None, bandwidth: None, rate_limited: false, images: Vec::new() };
/// Far longer than the client waits, so a test that ends was not held for it.
const FOR_EVER: Option<Duration> = Some(Duration::from_secs(3600));

fn arm(rig: &Rig, fault: SlowImagePull) -> (Slowed, Arc<Mutex<Vec<String>>>) {
    let hits = Arc::new(Mutex::new(Vec::new()));
    let record = hits.clone();
    (rig.proxy.slow(fault, move |image| record.lock().push(image.to_owned())), hits)
}

#[tokio::test]
async fn delays_add_up_and_each_pull_is_one_hit_whatever_its_requests() {
    let rig = Rig::new(guarded_registry).await;
    let fault = SlowImagePull { delay: Some(Duration::from_millis(100)), bandwidth: Some(1 << 30), ..NONE };
    let ((_first, hits), _second) = (arm(&rig, fault.clone()), arm(&rig, fault));
    rig.pull("1").await;
    rig.pull("2").await;
    assert!(rig.began.elapsed() >= Duration::from_millis(400));
    assert_eq!(*hits.lock(), [rig.image("1"), rig.image("2")]);
}

#[tokio::test]
async fn a_delay_does_not_touch_a_pull_that_had_begun() {
    let rig = Rig::new(open_registry).await;
    rig.head("manifests/1").await;
    let (_slowed, hits) = arm(&rig, SlowImagePull { delay: FOR_EVER, ..NONE });
    rig.get(&manifest_path()).await.unwrap();
    rig.get(&blob_path()).await.unwrap();
    assert!(hits.lock().is_empty());
}

#[tokio::test]
async fn a_long_delay_is_spent_inside_the_manifest_and_ends_when_lifted() {
    let rig = Rig::new(open_registry).await;
    let (slowed, hits) = arm(&rig, SlowImagePull { delay: FOR_EVER, ..NONE });
    let head = rig.head("manifests/1").await;
    assert_eq!(head.status(), 200);
    assert_eq!(head.headers().get("content-length"), None);
    let mut response = rig.request(Method::GET, "manifests/1").send().await.unwrap();
    assert_eq!(response.chunk().await.unwrap().unwrap(), "{");
    assert_eq!(rig.pulls()[0].ended_at, None);
    drop(slowed);
    assert_eq!(response.bytes().await.unwrap(), manifest()[1..]);
    assert_eq!((rig.pulls().len(), hits.lock().len()), (1, 1));
}

#[tokio::test]
async fn a_pull_that_the_node_gives_up_is_no_longer_under_way() {
    let rig = Rig::new(open_registry).await;
    let (_slowed, hits) = arm(&rig, SlowImagePull { delay: FOR_EVER, ..NONE });
    let path = manifest_path();
    tokio::select! {
        outcome = rig.get(&path) => panic!("it was not held: {outcome:?}"),
        () = until(|| hits.lock().len() == 1) => {}
    }
    until(|| rig.pulls()[0].ended_at.is_some()).await;
    assert_eq!(rig.pulls()[0].image, format!("{}/app@{}", rig.registry.address, digest::of(manifest().as_bytes())));
}

#[tokio::test]
async fn a_nodes_blobs_share_its_bandwidth() {
    let rig = Rig::new(open_registry).await;
    let _slowed = arm(&rig, SlowImagePull { bandwidth: Some(5 * BLOB_SIZE as u64), ..NONE });
    let path = blob_path();
    let blobs = futures::future::try_join_all([rig.get(&path), rig.get(&path), rig.get(&path)]).await.unwrap();
    assert!(rig.began.elapsed() >= Duration::from_millis(599));
    assert_eq!(blobs, [blob(), blob(), blob()]);
}

#[tokio::test]
async fn lifting_the_fault_frees_a_blob_in_mid_stream() {
    let rig = Rig::new(open_registry).await;
    let (slowed, _) = arm(&rig, SlowImagePull { bandwidth: Some(50), ..NONE });
    let mut response = rig.request(Method::GET, &blob_path()).send().await.unwrap();
    let first = response.chunk().await.unwrap().unwrap();
    assert!(first.len() < BLOB_SIZE);
    drop(slowed);
    assert_eq!([first, response.bytes().await.unwrap()].concat(), blob());
}

#[tokio::test]
async fn a_rate_limit_is_one_hit_however_often_containerd_asks_again() {
    let rig = Rig::new(open_registry).await;
    let (slowed, hits) = arm(&rig, SlowImagePull { rate_limited: true, ..NONE });
    for _ in 0..5 {
        assert_eq!(rig.head("manifests/1").await.status(), 429);
    }
    let body: serde_json::Value = rig.request(Method::GET, "manifests/1").send().await.unwrap().json().await.unwrap();
    assert_eq!(body["errors"][0]["code"], "TOOMANYREQUESTS");
    assert_eq!((hits.lock().len(), rig.pulls()[0].refused), (1, Some(429)));
    assert_eq!(rig.pulls()[0].refused_by, Some(RefusedBy::Fault));
    drop(slowed);
    assert_eq!(rig.head("manifests/1").await.status(), 200);
}

#[tokio::test]
async fn images_that_are_spared_or_not_named_are_not_hit() {
    let rig = Rig::new(open_registry).await;
    rig.proxy.spare(vec![rig.image("1.0")]);
    let (_slowed, hits) =
        arm(&rig, SlowImagePull { rate_limited: true, images: vec!["app:1.*".parse().unwrap()], ..NONE });
    for (tag, status) in [("1.0", 200), ("1.1", 429), ("2.0", 200)] {
        assert_eq!(rig.head(&format!("manifests/{tag}")).await.status(), status, "{tag}");
    }
    assert_eq!(*hits.lock(), [rig.image("1.1")]);
}
