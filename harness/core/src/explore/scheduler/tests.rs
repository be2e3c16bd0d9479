//! On made-up timings.

use super::*;

const CLUSTER: u64 = 30;

fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// Ten seconds to install.
fn entry(family: Family, group: Option<&str>, steps: u64, wait: u64) -> ScheduledProbe {
    ScheduledProbe {
        account: (0, family),
        urgency: Urgency::Usual,
        nodes: Nodes::AsGiven,
        may_move: false,
        group: group.map(|key| PackGroup { key: key.into(), most: 8, is_chain: key == "chain" }),
        clashes: Vec::new(),
        after: Vec::new(),
        cost: Cost { install: seconds(10), steps: seconds(steps), wait: seconds(wait) },
        alone: false,
        only_watches: false,
    }
}

struct Played {
    packs: Vec<Vec<usize>>,
    ended: Duration,
    scheduler: Scheduler,
}

/// Attempts take `slowness` times their estimate. Those that hold one of `broken` fail, and a chain knows where.
fn play(entries: &[ScheduledProbe], budget: u64, jobs: usize, slowness: f64, broken: &[usize]) -> Played {
    let mut scheduler = Scheduler { jobs, cluster_cost: seconds(CLUSTER), ..Scheduler::new(seconds(budget)) };
    entries.iter().for_each(|entry| _ = scheduler.add(entry.clone()));
    let (mut now, mut free) = (Duration::ZERO, vec![Nodes::AsGiven; jobs]);
    let (mut packs, mut running) = (Vec::new(), Vec::new());
    loop {
        while !free.is_empty()
            && let Some(pack) = scheduler.next(now, free.clone())
        {
            let (nodes, cost) = (pack.nodes, scheduler.parts(&pack.members));
            let had = free.remove(free.iter().position(|its| *its == nodes).unwrap_or_default());
            let took = (cost.install + cost.steps).mul_f64(slowness) + cost.wait;
            packs.push(pack.members.clone());
            running.push((now + took + seconds(if had == nodes { 0 } else { CLUSTER }), took, nodes, pack));
        }
        running.sort_by_key(|(ends, ..)| Reverse(*ends));
        let Some((ends, took, nodes, pack)) = running.pop() else { return Played { packs, ended: now, scheduler } };
        let culprit = pack.members.iter().position(|member| broken.contains(member));
        let is_chain = entries[pack.members[0]].group.as_ref().is_some_and(|group| group.is_chain);
        let turn = |place: usize| match culprit {
            Some(culprit) if is_chain && place > culprit => Turn::NotReached,
            Some(_) if !is_chain && pack.members.len() > 1 => {
                Turn::Suspect { urgency: Urgency::FollowUp, is_prime: false }
            }
            _ => Turn::Tried { went_through: culprit != Some(place), again: None },
        };
        now = ends;
        free.push(nodes);
        scheduler.record(&pack, (0..pack.members.len()).map(turn).collect(), culprit.is_none().then_some(took), now);
    }
}

/// A life cycle, values, ci files, mild faults, a long wait and a drain.
fn plan() -> Vec<ScheduledProbe> {
    let parts = [
        vec![entry(Family::LifeCycle, Some("chain"), 4, 0); 5],
        vec![entry(Family::Values, Some("values"), 0, 0); 24],
        vec![entry(Family::CiFiles, None, 0, 0); 6],
        vec![entry(Family::Faults, Some("mild"), 0, 10); 4],
        vec![
            entry(Family::Faults, None, 0, 120),
            ScheduledProbe { nodes: Nodes::TwoWorkers, ..entry(Family::LifeCycle, None, 5, 0) },
        ],
    ];
    parts.concat()
}

fn is_all_settled(played: &Played) -> bool {
    played.scheduler.slots.iter().all(|slot| slot.state == State::Settled)
}

#[test]
fn a_cluster_with_workers_is_not_given_up_for_work_that_other_jobs_can_do() {
    let mut scheduler = Scheduler { jobs: 2, cluster_cost: seconds(CLUSTER), ..Scheduler::new(seconds(900)) };
    let long = ScheduledProbe { urgency: Urgency::Likely, ..entry(Family::LifeCycle, None, 60, 0) };
    scheduler.add(long.clone());
    scheduler.next(Duration::ZERO, vec![Nodes::AsGiven]).unwrap();
    scheduler.add(long);
    let drain = scheduler.add(ScheduledProbe { nodes: Nodes::TwoWorkers, ..entry(Family::LifeCycle, None, 5, 0) });
    assert_eq!(scheduler.next(Duration::ZERO, vec![Nodes::TwoWorkers]).unwrap().members, [drain]);
}

#[test]
fn no_job_gives_up_its_cluster_for_one_that_is_on_its_way() {
    let mut scheduler = Scheduler { jobs: 3, cluster_cost: seconds(CLUSTER), ..Scheduler::new(seconds(900)) };
    let drain = scheduler.add(ScheduledProbe { nodes: Nodes::TwoWorkers, ..entry(Family::LifeCycle, None, 5, 0) });
    let other = scheduler.add(entry(Family::Faults, None, 0, 0));
    scheduler.coming = vec![Nodes::TwoWorkers];
    let mut next = |nodes| scheduler.next(Duration::ZERO, vec![nodes]).map(|pack| pack.members);
    assert_eq!([next(Nodes::AsGiven), next(Nodes::AsGiven)], [Some(vec![other]), None]);
    assert_eq!(next(Nodes::TwoWorkers), Some(vec![drain]));
}

#[test]
fn a_pack_is_split_only_when_it_fails_and_only_where() {
    let values = vec![entry(Family::Values, Some("values"), 0, 0); 8];
    assert_eq!(play(&values, 900, 1, 1.0, &[]).packs.len(), 1);
    let played = play(&values, 900, 1, 1.0, &[5]);
    assert!(
        is_all_settled(&played) && played.packs.contains(&vec![5]) && played.packs.len() == 7,
        "{:?}",
        played.packs
    );
}

#[test]
fn values_that_clash_never_share_an_attempt() {
    let value = entry(Family::Values, Some("values"), 0, 0);
    let entries = [value.clone(), ScheduledProbe { clashes: vec![0], ..value.clone() }, value];
    assert_eq!(play(&entries, 900, 1, 1.0, &[]).packs, [vec![0, 2], vec![1]]);
}

#[test]
fn a_chain_goes_on_past_a_failure_without_what_builds_on_it() {
    let link = entry(Family::LifeCycle, Some("chain"), 4, 0);
    let after = |before| ScheduledProbe { after: vec![before], ..link.clone() };
    let played = play(&[link.clone(), link.clone(), after(1), link.clone(), after(2)], 900, 1, 1.0, &[1]);
    assert_eq!(played.packs, [vec![0, 1, 2, 3, 4], vec![3]]);
    assert_eq!([2, 4].map(|probe| played.scheduler.state(probe)), [State::Blocked(1); 2]);
}

#[test]
fn a_short_budget_tries_some_of_each_family_of_each_target_and_is_kept() {
    let of_another = plan().into_iter().map(|entry| ScheduledProbe { account: (1, entry.account.1), ..entry });
    let entries: Vec<_> = plan().into_iter().chain(of_another).collect();
    let played = play(&entries, 150, 1, 1.0, &[]);
    let tried: Vec<_> = played.packs.iter().map(|pack| entries[pack[0]].account).collect();
    assert!(entries.iter().all(|entry| tried.contains(&entry.account)), "{tried:?}");
    assert!(played.ended <= seconds(150) && !is_all_settled(&played));
}

#[test]
fn the_budget_that_is_advised_is_enough() {
    for (jobs, slowness, broken) in [(1, 1.0, &[][..]), (1, 3.0, &[7, 20]), (3, 2.0, &[1, 30, 36])] {
        for budget in [20, 60, 120] {
            let short = play(&plan(), budget, jobs, slowness, broken);
            let advised = short.scheduler.budget_needed(short.ended).as_secs();
            let played = play(&plan(), advised, jobs, slowness, broken);
            assert!(is_all_settled(&played), "{advised}s after {budget}s with {jobs} jobs");
        }
    }
}

#[test]
fn the_first_cluster_takes_the_long_wait_while_others_are_made_unless_time_is_short() {
    let starts_with_a_wait = |budget| {
        let mut scheduler = Scheduler { jobs: 3, ..Scheduler::new(seconds(budget)) };
        plan().into_iter().for_each(|entry| _ = scheduler.add(entry));
        let pack = scheduler.next(Duration::ZERO, vec![Nodes::AsGiven]).unwrap();
        scheduler.parts(&pack.members).wait >= LONG_WAIT
    };
    assert_eq!([900, 100].map(starts_with_a_wait), [true, false]);
}

#[test]
fn one_job_sits_through_the_long_wait_while_another_does_the_rest() {
    let [one, two] = [1, 2].map(|jobs| play(&plan(), 900, jobs, 1.0, &[]));
    assert_eq!(two.packs[0], [39]);
    assert!(two.ended.as_secs_f64() <= 0.6 * one.ended.as_secs_f64(), "{:?} beside {:?}", two.ended, one.ended);
    assert_eq!(one.packs.last().unwrap(), &[40], "one job changes its cluster once, at the end");
}

#[test]
fn a_chain_that_others_build_on_goes_before_the_quick_work() {
    let mut entries = vec![entry(Family::Faults, None, 0, 0); 8];
    entries.push(entry(Family::LifeCycle, Some("chain"), 40, 0));
    entries.push(ScheduledProbe { after: vec![8], ..entry(Family::Values, None, 10, 0) });
    let played = play(&entries, 900, 2, 1.0, &[]);
    assert_eq!(played.packs[0], [8]);
}

#[test]
fn with_time_for_all_a_long_attempt_does_not_start_last() {
    let mut entries = vec![entry(Family::Faults, None, 0, 0); 9];
    entries.push(ScheduledProbe { urgency: Urgency::LongShot, ..entry(Family::Values, None, 20, 0) });
    assert_eq!(play(&entries, 900, 3, 1.0, &[]).ended, seconds(40));
    let short = play(&entries, 35, 3, 1.0, &[]);
    assert!(!short.packs.contains(&vec![9]), "what is likelier goes first: {:?}", short.packs);
}

#[test]
fn what_builds_on_a_slow_attempt_is_expected_to_be_slow() {
    let mut scheduler = Scheduler::new(seconds(900));
    let value = entry(Family::Values, None, 0, 0);
    let entries = [value.clone(), ScheduledProbe { after: vec![0], ..value.clone() }, value];
    entries.into_iter().for_each(|entry| _ = scheduler.add(entry));
    let pack = scheduler.next(Duration::ZERO, vec![Nodes::AsGiven]).unwrap();
    let passed = vec![Turn::Tried { went_through: true, again: None }];
    scheduler.record(&pack, passed, Some(seconds(25)), seconds(25));
    assert_eq!([1, 2].map(|probe| scheduler.parts(&[probe]).steps), [seconds(15), seconds(0)]);
}

#[test]
fn a_second_cluster_with_workers_is_made_only_if_the_first_is_taken_for_long() {
    let gets_its_own = |first_takes| {
        let mut scheduler = Scheduler { jobs: 2, cluster_cost: seconds(CLUSTER), ..Scheduler::new(seconds(900)) };
        let on_workers = |steps| ScheduledProbe { nodes: Nodes::TwoWorkers, ..entry(Family::Faults, None, steps, 0) };
        scheduler.add(on_workers(first_takes));
        scheduler.next(Duration::ZERO, vec![Nodes::TwoWorkers]).unwrap();
        scheduler.add(on_workers(200));
        scheduler.next(Duration::ZERO, vec![Nodes::AsGiven]).is_some()
    };
    assert_eq!([10, 300].map(gets_its_own), [false, true]);
}

#[test]
fn a_long_attempt_under_way_adds_to_the_backlog_only_while_others_wait() {
    let backlog = |waiting| {
        let mut scheduler = Scheduler::new(seconds(900));
        scheduler.add(entry(Family::LifeCycle, None, 0, 50));
        scheduler.next(Duration::ZERO, vec![Nodes::AsGiven]).unwrap();
        (0..waiting).for_each(|_| _ = scheduler.add(entry(Family::Faults, None, 0, 0)));
        scheduler.backlog(Duration::ZERO).1.as_secs()
    };
    assert_eq!([0, 1, 8].map(backlog), [0, 20, 140]);
}

#[test]
fn a_short_budget_goes_to_a_pack_before_a_lone_probe() {
    let entries =
        [vec![entry(Family::Faults, None, 0, 0); 3], vec![entry(Family::Faults, Some("mild"), 0, 5); 4]].concat();
    assert_eq!(play(&entries, 20, 1, 1.0, &[]).packs, [[3, 4, 5, 6]]);
}

#[test]
fn what_must_run_alone_does_not_keep_a_job_idle() {
    let entries =
        [ScheduledProbe { alone: true, ..entry(Family::Faults, None, 0, 0) }, entry(Family::Faults, None, 0, 0)];
    let mut scheduler = Scheduler::new(seconds(900));
    [&entries[1], &entries[0], &entries[1]].into_iter().for_each(|entry| _ = scheduler.add(entry.clone()));
    let mut next = || scheduler.next(Duration::ZERO, vec![Nodes::AsGiven]).map(|pack| pack.members);
    assert_eq!([next(), next(), next()], [Some(vec![0]), Some(vec![2]), None]);
}

#[test]
fn what_must_run_alone_may_start_beside_a_watch_that_has_installed() {
    let starts = |(only_watches, at)| {
        let mut scheduler = Scheduler { jobs: 2, ..Scheduler::new(seconds(900)) };
        scheduler.add(ScheduledProbe { only_watches, ..entry(Family::LifeCycle, None, 0, 60) });
        scheduler.next(Duration::ZERO, vec![Nodes::AsGiven]).unwrap();
        scheduler.add(ScheduledProbe { alone: true, ..entry(Family::Faults, None, 0, 0) });
        scheduler.next(seconds(at), vec![Nodes::AsGiven]).is_some()
    };
    assert_eq!([(true, 15), (true, 5), (false, 15)].map(starts), [true, false, false]);
}

#[test]
fn a_cluster_with_workers_is_used_for_what_may_move_and_not_replaced() {
    let drain =
        ScheduledProbe { nodes: Nodes::TwoWorkers, urgency: Urgency::FollowUp, ..entry(Family::LifeCycle, None, 0, 0) };
    let ended = |may_move| {
        play(&[drain.clone(), ScheduledProbe { may_move, ..entry(Family::Faults, None, 0, 0) }], 900, 1, 1.0, &[]).ended
    };
    assert_eq!([ended(true), ended(false)], [seconds(20 + CLUSTER), seconds(20 + 2 * CLUSTER)]);
}

#[test]
fn a_prime_suspect_is_tried_alone_and_the_others_together() {
    let mut scheduler = Scheduler::new(seconds(900));
    (0..6).for_each(|_| _ = scheduler.add(entry(Family::Crashes, Some("crashes"), 0, 0)));
    let pack = scheduler.next(Duration::ZERO, vec![Nodes::AsGiven]).unwrap();
    let turns = (0..6).map(|place| Turn::Suspect { urgency: Urgency::FollowUp, is_prime: place == 4 });
    scheduler.record(&pack, turns.collect(), None, seconds(10));
    assert_eq!(scheduler.packs(None), [vec![0, 1, 2, 3, 5], vec![4]]);
}

#[test]
fn a_family_with_many_flaws_gets_to_one_of_them_and_leaves_time_for_the_others() {
    let calls = vec![entry(Family::ApiCalls, Some("calls"), 0, 20); 32];
    let entries = [calls, vec![entry(Family::Faults, None, 0, 20); 6]].concat();
    let played = play(&entries, 450, 1, 1.0, &Vec::from_iter(0..32));
    assert!((32..38).all(|fault| played.scheduler.state(fault) == State::Settled), "{:?}", played.packs);
    assert_eq!(played.scheduler.state(0), State::Settled, "{:?}", played.packs);
}
