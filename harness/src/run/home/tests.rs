use std::process::Command;

use tempfile::TempDir;

use super::*;

const USERS_FILES: &str = "mkdir -p .kube .config/tool .local/bin .local/share/a/b src/chart .plugin/.git
    echo production >.kube/config; echo mine | tee .netrc .bashrc .config/tool/rc .local/share/a/b/c src/chart/values
    chmod 644 .bashrc .config/tool/rc; chmod 600 .netrc";
const LISTING: &str = "find -L . | sort; find -L . -type f | sort | xargs cat";

fn bash(home: &Path, script: &str) -> String {
    let output = Command::new("bash").args(["-ec", script]).current_dir(home).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The user's home, the claim's folder, and the steps' home in that.
fn homes() -> (TempDir, TempDir, Home) {
    let (users, claim) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    bash(users.path(), USERS_FILES);
    let home = Home::new(claim.path().join("home"), Some(users.path().into()));
    home.start_over("test\n").unwrap();
    (users, claim, home)
}

#[test]
fn steps_see_all_of_the_users_home_but_its_kubeconfig() {
    let (_users, _claim, home) = homes();
    let read = bash(&home.folder, "cat .kube/config .netrc .config/tool/rc .local/share/a/b/c src/chart/values");
    assert_eq!(read, "test\nmine\nmine\nmine\nmine\n");
    assert_eq!(bash(&home.folder, "find .netrc src .plugin -type l"), ".netrc\nsrc\n.plugin\n");
}

#[test]
fn each_attempt_finds_what_setup_left_and_the_users_files_never_change() {
    let (users, _claim, home) = homes();
    let before = bash(users.path(), LISTING);
    bash(&home.folder, "mkdir .setup; echo setup | tee .setup/a .setup/b .local/bin/tool; echo setup >>.bashrc");
    home.keep_changes().unwrap();
    let after_setup = bash(&home.folder, LISTING);

    for attempt in [
        "mkdir .shopctl visible .config/x .config/tool/x .local/share/x; touch .kube/other .local/bin/x .setup/x",
        "echo more | tee -a .bashrc .config/tool/rc .setup/a; echo SETUP >.setup/b",
        "rm -rf .config .local .setup .netrc src .kube",
        "mkdir -p go/mod; touch go/mod/a; chmod -R a-w go; mkfifo pipe",
        &format!("rm -r .config .kube; ln -s {0}/.config {0}/.kube .", users.path().display()),
    ] {
        bash(&home.folder, attempt);
        home.start_over("test\n").unwrap();
        assert_eq!(bash(&home.folder, LISTING), after_setup, "{attempt}");
        assert_eq!(bash(users.path(), LISTING), before, "{attempt}");
    }
}

#[test]
fn a_later_run_sees_the_users_newer_files() {
    let (users, _claim, home) = homes();
    home.keep_changes().unwrap();
    bash(users.path(), "echo edited >.bashrc; echo new >.config/new; rm .netrc");
    home.start_over("test\n").unwrap();
    assert_eq!(bash(&home.folder, "cat .bashrc .config/new; test ! -L .netrc"), "edited\nnew\n");
}
