//! Which probes share the next attempt. It packs them, splits a pack that fails, and shares out the budget.
//!
//! It knows a probe only by its number and its [`ScheduledProbe`], and the time only as it is told.

#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use super::target::Nodes;
use crate::results::Family;

/// The other jobs do not stand idle for longer than this, for the sake of a follow-up that must run alone.
const LONGEST_IDLE: Duration = Duration::from_secs(60);
const MOST_PRIME: usize = 2;
/// Once a family has had this share of all the jobs' time, its suspects wait their turn like any other probe.
const SHARE_FOR_SUSPECTS: f64 = 0.25;
pub const LONG_WAIT: Duration = Duration::from_secs(30);

/// In the order in which they get their turns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// A baseline, or what narrows down or confirms a failure.
    FollowUp,
    Likely,
    Usual,
    /// It can seldom show a flaw.
    LongShot,
    Bisection,
}

#[derive(Debug, Clone)]
pub struct ScheduledProbe {
    /// The budget is shared among the families of all targets.
    pub account: (usize, Family),
    pub urgency: Urgency,
    pub nodes: Nodes,
    /// It may have its first attempt on two workers, if that cluster is the one that is free.
    pub may_move: bool,
    pub group: Option<PackGroup>,
    /// Probes whose values contradict its own.
    pub clashes: Vec<usize>,
    /// Probes that must have gone through first, or come before it in its chain.
    pub after: Vec<usize>,
    pub cost: Cost,
    /// Nothing may run beside it, but for what only watches.
    pub alone: bool,
    /// Its install is followed by a wait in which nothing should happen.
    pub only_watches: bool,
}

/// Probes of one target, on the same nodes, that can share an attempt.
#[derive(Debug, Clone, PartialEq)]
pub struct PackGroup {
    pub key: String,
    pub most: usize,
    /// Their steps follow each other. Otherwise they happen at once.
    pub is_chain: bool,
}

/// How long an attempt should take if it passes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cost {
    /// The reset and the install, which a pack pays once.
    pub install: Duration,
    pub steps: Duration,
    /// What a busy machine does not make longer.
    pub wait: Duration,
}

/// The probes of one attempt.
#[derive(Debug, Clone)]
pub struct Pack {
    pub members: Vec<usize>,
    pub nodes: Nodes,
    pub alone: bool,
    pub only_watches: bool,
    /// When it began, and when it should end.
    began: Duration,
    ends: Duration,
}

/// What an attempt meant for one of its probes.
#[derive(Debug, Clone)]
pub enum Turn {
    /// Something else ended the attempt first.
    NotReached,
    /// The attempt failed, and it may be this one's doing. A prime suspect is tried alone.
    Suspect { urgency: Urgency, is_prime: bool },
    /// `went_through` says that other probes can build on its steps.
    Tried { went_through: bool, again: Option<Again> },
}

/// An attempt of its own that a probe wants next.
#[derive(Debug, Clone)]
pub struct Again {
    pub urgency: Urgency,
    pub cost: Cost,
    pub alone: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum State {
    Waiting,
    Underway,
    Settled,
    /// By this probe, which did not go through.
    Blocked(usize),
}

struct Slot {
    entry: ScheduledProbe,
    state: State,
    went_through: bool,
}

/// The least goes first. The fields count in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Precedence {
    is_for_another_job: bool,
    stops_other_jobs: bool,
    stage: Urgency,
    longest_wait_first: Reverse<Option<Duration>>,
    needs_a_cluster: bool,
    /// What others build on goes first, unless it would have to wait for a cluster.
    is_better_left_for_later: bool,
    /// Or the other jobs would stand idle until it has ended.
    longest_first_near_the_end: Reverse<Option<Duration>>,
    is_a_long_shot: bool,
    /// The faults are few, and values and calls may be very many.
    is_a_long_shot_but_no_fault: bool,
    family_has_had_a_turn: bool,
    share_of_its_family: Duration,
}

pub struct Scheduler {
    pub budget: Duration,
    /// How many attempts can run at once.
    pub jobs: usize,
    /// How long it takes to make a cluster of one node.
    pub cluster_cost: Duration,
    /// The clusters that are being made, and have no attempt yet.
    pub coming: Vec<Nodes>,
    slots: Vec<Slot>,
    underway: Vec<Pack>,
    /// The clusters that had no attempt, when the last was asked for.
    free: Vec<Nodes>,
    used: HashMap<(usize, Family), Duration>,
    /// What passing attempts took, and what they were expected to.
    took: Duration,
    expected: Duration,
}

impl Scheduler {
    pub fn new(budget: Duration) -> Self {
        // One slow attempt must not double every estimate.
        let prior = Duration::from_secs(20);
        Self {
            budget,
            jobs: 1,
            cluster_cost: Duration::ZERO,
            coming: Vec::new(),
            slots: Vec::new(),
            underway: Vec::new(),
            free: Vec::new(),
            used: HashMap::new(),
            took: prior,
            expected: prior,
        }
    }

    /// Gives its number. They count from 0.
    pub fn add(&mut self, entry: ScheduledProbe) -> usize {
        self.slots.push(Slot { entry, state: State::Waiting, went_through: false });
        self.block();
        self.slots.len() - 1
    }

    pub fn state(&self, probe: usize) -> State {
        self.slots[probe].state
    }

    /// `None` when nothing that fits in the budget can start until an attempt under way has ended.
    pub fn next(&mut self, spent: Duration, free: Vec<Nodes>) -> Option<Pack> {
        self.free = free;
        let left = self.budget.saturating_sub(spent);
        let time_left = self.time_left(spent);
        let packs = self.packs(Some(left)).into_iter().filter(|members| self.may_start(members, spent, time_left));
        let members = packs.min_by_key(|members| self.precedence(members, time_left, time_left < left))?;

        let (entry, cost) = (&self.slots[members[0]].entry, self.cost(&members));
        let (alone, only_watches) = (entry.alone, entry.only_watches);
        let ends = spent + cost + self.moving_cost(&members);
        *self.used.entry(entry.account).or_default() += ends - spent;
        members.iter().for_each(|member| self.slots[*member].state = State::Underway);
        self.underway.push(Pack { nodes: self.nodes_for(&members), members, alone, only_watches, began: spent, ends });
        self.underway.last().cloned()
    }

    /// `turns` has one for each member. `passed_in` is how long the attempt took, if it passed.
    pub fn record(&mut self, pack: &Pack, turns: Vec<Turn>, passed_in: Option<Duration>, spent: Duration) {
        self.underway.retain(|other| other.members != pack.members);
        let (entry, cost) = (&self.slots[pack.members[0]].entry, self.parts(&pack.members));
        let used = self.used.entry(entry.account).or_default();
        *used = (*used + spent.saturating_sub(pack.began)).saturating_sub(pack.ends - pack.began);
        if let Some(took) = passed_in.filter(|_| cost.wait.is_zero() && !cost.install.is_zero()) {
            self.pass_on_overrun(&pack.members, took);
            self.took += took;
            self.expected += cost.install + cost.steps;
        }
        let (mut suspects, mut primes) = (Vec::new(), Vec::new());
        for (&member, turn) in pack.members.iter().zip(turns) {
            self.slots[member].state = State::Waiting;
            match turn {
                Turn::NotReached => {}
                Turn::Suspect { urgency, is_prime: true } if primes.len() < MOST_PRIME => {
                    primes.push((member, urgency))
                }
                Turn::Suspect { urgency, .. } => suspects.push((member, urgency)),
                Turn::Tried { went_through, again } => self.conclude(member, went_through, again),
            }
        }
        let most = if primes.is_empty() { suspects.len().div_ceil(2) } else { suspects.len() };
        self.split(&primes, 1);
        self.split(&suspects, most);
    }

    /// Also for a probe that needs no attempt, or cannot have one.
    pub fn conclude(&mut self, probe: usize, went_through: bool, again: Option<Again>) {
        let slot = &mut self.slots[probe];
        slot.went_through |= went_through;
        slot.state = if again.is_some() { State::Waiting } else { State::Settled };
        if let Some(Again { urgency, cost, alone }) = again {
            slot.entry = ScheduledProbe {
                urgency,
                cost,
                alone,
                only_watches: false,
                may_move: false,
                group: None,
                after: Vec::new(),
                ..slot.entry.clone()
            };
        }
        self.block();
    }

    /// The attempts under way were cut short.
    pub fn abandon(&mut self) {
        for member in self.underway.drain(..).flat_map(|pack| pack.members) {
            self.slots[member].state = State::Waiting;
        }
    }

    /// Of each attempt that is yet to start, if all pass.
    fn costs_left(&self) -> Vec<Duration> {
        self.packs(None).iter().map(|members| self.cost(members)).collect()
    }

    /// How many attempts are yet to start, and the time that another cluster could shorten. Attempts under way add to
    /// that only as far as they hold up others.
    pub fn backlog(&self, spent: Duration) -> (usize, Duration) {
        let costs = self.costs_left();
        let waiting: Duration = costs.iter().sum();
        (costs.len(), waiting + waiting.min(self.costs_underway(spent).sum()))
    }

    fn costs_underway(&self, spent: Duration) -> impl Iterator<Item = Duration> {
        self.underway.iter().map(move |pack| pack.ends.saturating_sub(spent))
    }

    /// Until all has been tried, if all passes.
    pub fn time_left(&self, spent: Duration) -> Duration {
        let times: Vec<_> = self.costs_left().into_iter().chain(self.costs_underway(spent)).collect();
        let shared_out = times.iter().sum::<Duration>() / self.jobs.max(1) as u32;
        times.into_iter().fold(shared_out, Duration::max)
    }

    /// In whole minutes. What is left counts twice and as if one job did it, and each pack as if it failed once.
    pub fn budget_needed(&self, spent: Duration) -> Duration {
        let with_halvings = |members: &Vec<usize>| self.cost(members) * (1 + members.len().next_power_of_two().ilog2());
        let left: Duration = self.packs(None).iter().map(with_halvings).sum();
        let needed = spent.max(self.budget) + (left + self.cluster_cost) * 2;
        Duration::from_secs(needed.as_secs().div_ceil(60) * 60)
    }

    /// A probe mostly repeats the steps that it builds on, so it should overrun by as much as they did.
    fn pass_on_overrun(&mut self, members: &[usize], took: Duration) {
        let overrun = took.saturating_sub(self.cost(members));
        for Slot { entry, .. } in &mut self.slots {
            if entry.after.iter().any(|before| members.contains(before)) {
                entry.cost.steps += overrun;
            }
        }
    }

    /// Makes groups of them, of at `most` so many.
    fn split(&mut self, suspects: &[(usize, Urgency)], most: usize) {
        for members in suspects.chunks(most.max(1)) {
            for &(member, urgency) in members {
                let entry = &mut self.slots[member].entry;
                (entry.urgency, entry.may_move) = (urgency, false);
                entry.group.iter_mut().for_each(|group| group.key += &format!("/{}", members[0].0));
            }
        }
    }

    /// A probe comes later in the list than those that it builds on, so one pass is enough.
    fn block(&mut self) {
        for probe in 0..self.slots.len() {
            let blocker = self.slots[probe].entry.after.iter().find_map(|&before| match self.slots[before].state {
                State::Settled if !self.slots[before].went_through => Some(before),
                State::Blocked(first) => Some(first),
                _ => None,
            });
            if let Some(blocker) = blocker.filter(|_| self.slots[probe].state == State::Waiting) {
                self.slots[probe].state = State::Blocked(blocker);
            }
        }
    }

    /// The waiting probes, packed. With a `limit`, only those that are ready, in packs that take no longer.
    fn packs(&self, limit: Option<Duration>) -> Vec<Vec<usize>> {
        let mut packs: Vec<Vec<usize>> = Vec::new();
        for (probe, slot) in self.slots.iter().enumerate().filter(|(_, slot)| slot.state == State::Waiting) {
            let is_chain = slot.entry.group.as_ref().is_some_and(|group| group.is_chain);
            let works_after = |others: &[usize]| {
                let is_met = |before: &usize| self.slots[*before].went_through || (is_chain && others.contains(before));
                let members = [others, &[probe]].concat();
                let fits = |limit| self.cost(&members) + self.moving_cost(&members) <= limit;
                limit.is_none_or(|limit| slot.entry.after.iter().all(is_met) && fits(limit))
            };
            match packs.iter_mut().find(|members| self.can_join(probe, members) && works_after(members)) {
                Some(members) => members.push(probe),
                None => packs.extend(works_after(&[]).then(|| vec![probe])),
            }
        }
        packs
    }

    fn can_join(&self, probe: usize, members: &[usize]) -> bool {
        let (entry, first) = (&self.slots[probe].entry, &self.slots[members[0]].entry);
        entry.group.as_ref().is_some_and(|group| members.len() < group.most)
            && (entry.account, entry.nodes, &entry.group) == (first.account, first.nodes, &first.group)
            && !members.iter().any(|member| entry.clashes.contains(member))
    }

    fn may_start(&self, members: &[usize], spent: Duration, time_left: Duration) -> bool {
        let entry = &self.slots[members[0]].entry;
        // With time to spare, what must run alone waits until nothing else is left.
        let is_pressing = entry.urgency == Urgency::FollowUp && spent + time_left * 2 > self.budget;
        let is_watching = |pack: &Pack| pack.only_watches && pack.ends <= spent + self.parts(&pack.members).wait;
        let makes_way = |pack: &Pack| is_watching(pack) || (is_pressing && pack.ends <= spent + LONGEST_IDLE);
        (!entry.alone || self.underway.iter().all(makes_way)) && !self.is_left_to_others(members, spent)
    }

    /// Whether the right cluster is on its way, or the jobs that have one will get to it before a new one has paid.
    fn is_left_to_others(&self, members: &[usize], spent: Duration) -> bool {
        let nodes = self.nodes_for(members);
        let able: Vec<_> = self.underway.iter().filter(|pack| pack.nodes == nodes).collect();
        let work_before_it = || {
            let is_ahead = |others: &Vec<usize>| self.nodes_for(others) == nodes && !others.contains(&members[0]);
            let waiting = self.packs(None).into_iter().filter(is_ahead).map(|others| self.cost(&others));
            waiting.chain(able.iter().map(|pack| pack.ends.saturating_sub(spent))).sum::<Duration>()
        };
        let is_soon_reached = || work_before_it() < self.moving_cost(members) * 2 * able.len() as u32;
        !self.free.contains(&nodes) && (self.coming.contains(&nodes) || is_soon_reached())
    }

    fn nodes_for(&self, members: &[usize]) -> Nodes {
        let own = self.slots[members[0]].entry.nodes;
        let may_move = || members.iter().all(|member| self.slots[*member].entry.may_move);
        let lives_on_workers =
            || self.slots.iter().any(|slot| slot.entry.nodes == Nodes::TwoWorkers && slot.went_through);
        let must_move = !self.free.contains(&own) && self.free.contains(&Nodes::TwoWorkers);
        if must_move && may_move() && lives_on_workers() { Nodes::TwoWorkers } else { own }
    }

    fn precedence(&self, members: &[usize], time_left: Duration, all_fits: bool) -> Precedence {
        let entry = &self.slots[members[0]].entry;
        let urgency = members.iter().map(|member| self.slots[*member].entry.urgency).min().unwrap_or(entry.urgency);
        let used = self.used.get(&entry.account).copied().unwrap_or_default();
        let has_had_its_share = used > self.budget.mul_f64(self.jobs as f64 * SHARE_FOR_SUSPECTS);
        let stage = match urgency {
            Urgency::FollowUp if entry.group.is_some() && has_had_its_share => Urgency::Usual,
            Urgency::Likely => Urgency::Usual,
            // With time for all, a cluster is done with before another takes its place.
            Urgency::LongShot if all_fits => Urgency::Usual,
            other => other,
        };
        let cost = self.cost(members) + self.moving_cost(members);
        // While another job does the quick work or makes its cluster, this one takes the longest wait.
        let others_are_to_come = all_fits && self.underway.is_empty() && self.free.len() < self.jobs;
        let may_wait =
            others_are_to_come || self.underway.iter().any(|pack| self.parts(&pack.members).wait < LONG_WAIT);
        let wait = Some(self.parts(members).wait).filter(|wait| may_wait && *wait >= LONG_WAIT && !entry.alone);
        // The family that will have had least goes next, and gives up a part of its share for what is likely.
        let share = match urgency {
            // The fewest suspects are the nearest to a finding.
            Urgency::FollowUp => used + cost * members.len() as u32,
            Urgency::Likely => (used + cost / members.len() as u32) / 4,
            _ => used + cost / members.len() as u32,
        };
        let needs_a_cluster = !self.free.contains(&self.nodes_for(members));
        // Among several jobs, each keeps its cluster, unless the others would soon be waiting for this pack.
        let another_has_it = self.underway.iter().any(|pack| pack.nodes == self.nodes_for(members));
        let can_wait = self.jobs > 1 && needs_a_cluster && (another_has_it || cost + self.cluster_cost < time_left);
        let is_overdue = self.jobs > 1 && needs_a_cluster && !can_wait && all_fits;
        let would_end_last = self.jobs > 1 && all_fits && cost * 2 > time_left;
        Precedence {
            is_for_another_job: can_wait,
            stops_other_jobs: entry.alone && all_fits,
            stage,
            longest_wait_first: Reverse(if is_overdue { Some(cost) } else { wait }),
            needs_a_cluster: needs_a_cluster && !is_overdue,
            is_better_left_for_later: all_fits && self.holds_others_up(members) == needs_a_cluster,
            longest_first_near_the_end: Reverse(would_end_last.then_some(cost)),
            is_a_long_shot: urgency == Urgency::LongShot,
            is_a_long_shot_but_no_fault: urgency == Urgency::LongShot && entry.account.1 != Family::Faults,
            family_has_had_a_turn: self.used.contains_key(&entry.account),
            share_of_its_family: share,
        }
    }

    fn holds_others_up(&self, members: &[usize]) -> bool {
        let mut others = self.slots.iter().enumerate().filter(|(probe, _)| !members.contains(probe));
        others.any(|(_, slot)| {
            slot.state == State::Waiting && slot.entry.after.iter().any(|before| members.contains(before))
        })
    }

    fn parts(&self, members: &[usize]) -> Cost {
        let is_chain = self.slots[members[0]].entry.group.as_ref().is_some_and(|group| group.is_chain);
        let join = |one: Duration, other: Duration| if is_chain { one + other } else { one.max(other) };
        members.iter().map(|member| self.slots[*member].entry.cost).fold(Cost::default(), |all, one| Cost {
            install: all.install.max(one.install),
            steps: join(all.steps, one.steps),
            wait: join(all.wait, one.wait),
        })
    }

    fn cost(&self, members: &[usize]) -> Duration {
        let Cost { install, steps, wait } = self.parts(members);
        (install + steps).mul_f64(self.took.div_duration_f64(self.expected)) + wait
    }

    fn moving_cost(&self, members: &[usize]) -> Duration {
        match self.nodes_for(members) {
            nodes if self.free.contains(&nodes) => Duration::ZERO,
            Nodes::AsGiven => self.cluster_cost,
            Nodes::TwoWorkers => self.cluster_cost * 2,
        }
    }
}
