//! A socket between the harness and the real engine, which a test can stall or cut. The engine itself is shared.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::Duration;

use crate::project::{Outcome, Project, binary};
use crate::running::wait_for;

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Pass,
    /// Until the rule says otherwise. It is then delivered even if its sender is gone.
    Hold,
    Cut,
}

type Rule = Box<dyn Fn(&[u8]) -> Fate + Send>;

struct State {
    rule: Rule,
    held: usize,
    connections: Vec<Weak<[UnixStream; 2]>>,
}

pub struct Relay<'a> {
    project: &'a Project,
    host: String,
    state: Arc<Mutex<State>>,
}

pub fn engine_host(project: &Project) -> String {
    project.shell("docker context inspect --format '{{.Endpoints.docker.Host}}'").trim().into()
}

impl<'a> Relay<'a> {
    pub fn new(project: &'a Project) -> Self {
        let engine = engine_host(project).strip_prefix("unix://").expect("the engine has a Unix socket").to_owned();
        let path = project.path("relay.sock");
        let listener = UnixListener::bind(&path).unwrap();
        let state = Arc::new(Mutex::new(State { rule: Box::new(|_| Fate::Pass), held: 0, connections: vec![] }));
        let shared = state.clone();
        thread::spawn(move || {
            for client in listener.incoming().map_while(Result::ok) {
                let ends = Arc::new([client, UnixStream::connect(&engine).unwrap()]);
                shared.lock().unwrap().connections.push(Arc::downgrade(&ends));
                for from in [0, 1] {
                    let (ends, state) = (ends.clone(), shared.clone());
                    thread::spawn(move || pump(&ends[from], &ends[1 - from], &state));
                }
            }
        });
        Self { project, host: format!("unix://{}", path.display()), state }
    }

    pub fn between<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.env("DOCKER_HOST", &self.host)
    }

    /// `rule` is asked about all bytes, in both directions.
    pub fn decide(&self, rule: impl Fn(&[u8]) -> Fate + Send + 'static) {
        self.state.lock().unwrap().rule = Box::new(rule);
    }

    pub fn held(&self) -> usize {
        self.state.lock().unwrap().held
    }

    pub fn cut_open_connections(&self) {
        for ends in self.state.lock().unwrap().connections.iter().filter_map(Weak::upgrade) {
            ends.iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
        }
    }

    /// Waits until the engine has answered all that was sent to it.
    pub fn drain(&self) {
        wait_for("the engine", || self.state.lock().unwrap().connections.iter().all(|ends| ends.strong_count() == 0));
    }

    /// Lets everything through, and runs `unkind gc --all`.
    pub fn gc(&self) -> Outcome {
        self.decide(|_| Fate::Pass);
        self.project.outcome(self.between(&mut self.project.command(&binary())).args(["gc", "--all"]))
    }
}

impl Drop for Relay<'_> {
    fn drop(&mut self) {
        self.gc();
    }
}

fn pump(mut from: &UnixStream, mut to: &UnixStream, state: &Mutex<State>) {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        let fate = || (state.lock().unwrap().rule)(&buffer[..length]);
        if fate() == Fate::Hold {
            state.lock().unwrap().held += 1;
            while fate() == Fate::Hold {
                thread::sleep(Duration::from_millis(20));
            }
        }
        if fate() == Fate::Cut || to.write_all(&buffer[..length]).is_err() {
            let _ = from.shutdown(Shutdown::Both);
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Write);
}
