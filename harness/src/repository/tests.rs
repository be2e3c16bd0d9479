//! On a real git repository of small charts.

use std::process::Command;

use tempfile::TempDir;

use super::*;

/// `web` uses the library `common`, `shop` uses `web`, and `db` stands alone. The branch `topic` is checked out.
const REPOSITORY: &str = r#"
chart() { mkdir -p charts/$1/templates; printf 'apiVersion: v2\nname: %s\nversion: 1.0.0\n%b' "$1" "${2:-}" >charts/$1/Chart.yaml; seq -f "$1 %g" 30 >charts/$1/templates/a.txt; }
commit() { git add -A; git -c user.name=a -c user.email=a@example.test -c commit.gpgsign=false commit -qm "$1"; }
git init -q -b main .
chart common 'type: library\n'
chart web 'dependencies: [{name: common, repository: "file://../common"}]\n'
chart shop 'dependencies: [{name: web, repository: "file://../web"}]\n'
chart db
mkdir -p charts/db/charts/inner; cp charts/db/Chart.yaml charts/db/charts/inner
commit first; git checkout -qb topic
"#;

fn shell(folder: &Path, script: &str) -> String {
    let output = Command::new("bash").args(["-euo", "pipefail", "-c", script]).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn repository(change: &str) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    shell(root.path(), &format!("{REPOSITORY}{change}"));
    root
}

/// Each member's name, with that of its base in brackets.
async fn names(root: &Path, path: &str, since: Option<&str>) -> Result<String> {
    let copies = tempfile::tempdir().unwrap();
    let name = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
    let told = |member: &Member| {
        let base = member.base.as_ref().inspect(|base| assert!(is_chart(base)));
        name(&member.path) + &base.map(|base| format!("({})", name(base))).unwrap_or_default()
    };
    Ok(members(&[root.join(path)], since, copies.path()).await?.members.iter().map(told).collect::<Vec<_>>().join(" "))
}

#[tokio::test]
async fn a_folder_stands_for_its_charts_and_a_library_for_those_that_use_it() {
    let root = repository("");
    assert_eq!(names(root.path(), "charts", None).await.unwrap(), "db shop web");
    assert_eq!(names(root.path(), "charts/common", None).await.unwrap(), "shop web");
}

#[tokio::test]
async fn only_what_differs_from_the_merge_base_is_taken_and_git_is_left_as_it_was() {
    for (change, expected) in [
        ("echo a >README.md; touch charts/db/Chart.yaml", ""),
        ("git checkout -q main; echo b >>charts/db/templates/a.txt; commit later; git checkout -q topic", ""),
        ("echo b >>charts/db/templates/a.txt; commit change", "db(db)"),
        ("echo b >>charts/shop/templates/a.txt", "shop(shop)"),
        ("echo b >'charts/db/templates/not yet träcked.txt'", "db(db)"),
        ("echo b >>charts/common/templates/a.txt", "shop(shop) web(web)"),
        ("chart cache; commit new", "cache"),
        ("mv charts/db charts/store", "store(db)"),
        ("git mv charts/db charts/store; sed -i.old s/db/store/ charts/store/Chart.yaml", "store(db)"),
        ("git rm -rq charts/db", ""),
    ] {
        let root = repository(change);
        let state = || shell(root.path(), "find . -type f -print0 | sort -z | xargs -0 cksum");
        let before = state();
        assert_eq!(names(root.path(), "charts", Some("main")).await.unwrap(), expected, "{change}");
        assert_eq!(state(), before, "{change}");
    }
}

#[tokio::test]
async fn a_chart_that_is_named_and_was_deleted_is_passed_over() {
    assert_eq!(names(repository("rm -r charts/db").path(), "charts/db", Some("main")).await.unwrap(), "");
}

#[tokio::test]
async fn a_commit_that_the_clone_lacks_is_named_with_what_to_fetch() {
    let root = repository("echo a >a; commit second; git clone -q --depth 1 file://$PWD shallow");
    let error = names(root.path(), "shallow/charts", Some("origin/main")).await.unwrap_err().to_string();
    assert!(error.contains("is shallow") && error.contains("git fetch --unshallow"), "{error}");
    let error = names(root.path(), "charts", Some("--output=x")).await.unwrap_err().to_string();
    assert!(error.contains("git knows no such commit"), "{error}");
}
