use std::process::Command;

use tempfile::TempDir;

use super::*;

const USERS_FILES: &str = "mkdir -p .kube .config/tool .aws .docker/{cli-plugins,big} .cache/helm/repository .asdf
    mkdir -p src/chart dotfiles; echo production >.kube/config
    echo mine | tee .netrc .bashrc .config/tool/rc .aws/credentials .docker/config.json src/chart/values dotfiles/git
    chmod 600 .netrc .aws/credentials; ln -s dotfiles/git .gitconfig; ln -s $PWD/dotfiles .linked; ln -s gone .broken
    touch .docker/big/{1..101} .asdf/version; seq 300000 >.cache/helm/repository/index.yaml; seq 300000 >.large
    printf '#!/bin/sh\necho buildx $*' >.docker/cli-plugins/docker-buildx; chmod +x .docker/cli-plugins/*";
const LISTING: &str = "find . | sort; find . -type f | sort | xargs cksum";

fn bash(home: &Path, script: &str) -> String {
    let output = Command::new("bash").args(["-ec", script]).current_dir(home).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The user's home, the claim's folder, and the steps' home in that.
fn homes() -> (TempDir, TempDir, Home) {
    let (users, claim) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    bash(users.path(), USERS_FILES);
    let users_home = UsersHome { folder: users.path().into(), variable: |_| None };
    let home = Home { folder: claim.path().join("home"), users: Some(users_home) };
    home.start_over("test\n").unwrap();
    (users, claim, home)
}

#[test]
fn steps_get_copies_of_the_small_settings_and_of_helms_indexes_and_no_link() {
    let (_users, _claim, home) = homes();
    let files = bash(&home.folder, "find . ! -type d -printf '%y %P\n' | LC_ALL=C sort");
    let copied = ".aws/credentials .bashrc .cache/helm/repository/index.yaml .config/tool/rc \
        .docker/cli-plugins/docker-buildx .docker/config.json .gitconfig .kube/config .linked/git .netrc";
    assert_eq!(files, copied.split(' ').map(|name| format!("f {name}\n")).collect::<String>());
    assert_eq!(bash(&home.folder, "cat .kube/config .gitconfig; find .netrc -perm 600"), "test\nmine\n.netrc\n");
    assert_eq!(bash(&home.folder, ".docker/cli-plugins/docker-buildx version"), "buildx version\n");
}

#[test]
fn variables_lead_to_the_real_home_and_to_the_version_managers_that_are_installed() {
    let (users, _claim, mut home) = homes();
    let path = |home: &Home, wanted: &str| Some(PathBuf::from(home.variables().find(|(name, _)| name == wanted)?.1));
    assert_eq!(path(&home, "UNKIND_REAL_HOME"), Some(users.path().into()));
    assert_eq!(path(&home, "ASDF_DATA_DIR"), Some(users.path().join(".asdf")));
    assert_eq!([path(&home, "RUSTUP_HOME"), path(&home, "XDG_CONFIG_HOME")], [None, None]);

    home.users.as_mut().unwrap().variable = |_| Some("/nowhere".into());
    assert_eq!(path(&home, "ASDF_DATA_DIR"), None);
    assert_eq!(path(&home, "XDG_CONFIG_HOME"), Some(home.folder.join(".config")));
}

#[test]
fn each_attempt_finds_what_setup_left_and_the_users_files_never_change() {
    let (users, _claim, home) = homes();
    let before = bash(users.path(), LISTING);
    bash(
        &home.folder,
        "mkdir -p .setup .local/{bin,share}; echo setup | tee .setup/a .setup/b .local/bin/tool; echo setup >>.bashrc",
    );
    home.keep_changes().unwrap();
    let after_setup = bash(&home.folder, LISTING);

    for attempt in [
        "mkdir .shopctl visible .config/x .config/tool/x .local/share/x; touch .kube/other .local/bin/x .setup/x",
        "echo more | tee -a .bashrc .config/tool/rc .setup/a; echo SETUP >.setup/b",
        "find -L . -type f | while read -r file; do echo overwritten >$file; done",
        "find -L . -mindepth 1 -delete",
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
    assert_eq!(bash(&home.folder, "cat .bashrc .config/new; test ! -e .netrc"), "edited\nnew\n");
}

#[test]
fn a_link_that_setup_made_to_the_users_files_is_never_written_through() {
    let (users, _claim, home) = homes();
    bash(&home.folder, &format!("rm -r .aws; ln -s {}/src .aws", users.path().display()));
    let before = bash(users.path(), LISTING);
    home.keep_changes().unwrap();
    home.start_over("test\n").unwrap();
    assert_eq!(bash(users.path(), LISTING), before);
}
