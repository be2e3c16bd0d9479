use super::*;

fn five_minutes() -> Bracket {
    Bracket { looks_aside: true, ..Bracket::new(Unit::Seconds, 0.0, 300.0) }
}

/// Runs a search to its end against an install that is a function of the value.
fn search(mut bracket: Bracket, mut install: impl FnMut(f64) -> (Effect, Option<f64>)) -> Bracket {
    while let Some((value, purpose)) = bracket.next() {
        assert!((bracket.mild.min(bracket.harsh)..=bracket.mild.max(bracket.harsh)).contains(&value), "{value}");
        let (effect, hint) = install(value);
        bracket.samples.push(BracketSample {
            value,
            purpose,
            effect,
            hint: hint.filter(|_| effect == Effect::Broke),
            fell_short: false,
        });
    }
    bracket
}

fn broke_if(broke: bool) -> Effect {
    if broke { Effect::Broke } else { Effect::Survived }
}

fn searched(bracket: &Bracket) -> usize {
    bracket.samples.iter().filter(|sample| sample.purpose == Purpose::Search).count()
}

#[track_caller]
fn assert_brackets(bracket: &Bracket, edge: f64) {
    assert_eq!(bracket.outcome(), BisectOutcome::Found, "{bracket:?}");
    let (survives, breaks) = (bracket.survives().unwrap(), bracket.breaks().unwrap());
    assert!(survives <= edge && edge < breaks && breaks - survives <= 2.0, "{edge}: {bracket:?}");
    assert!(bracket.is_confirmed());
}

#[test]
fn a_hint_up_to_seven_seconds_late_brackets_any_timeout_in_six_attempts() {
    let mut dice = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let (edge, late) = (0.1 + dice.f64() * 290.0, dice.f64() * 6.5);
        let bracket = search(five_minutes(), |value| (broke_if(value > edge), Some(edge + late + dice.f64() * 0.4)));
        assert_brackets(&bracket, edge);
        assert!(searched(&bracket) <= if late < 0.5 { 3 } else { 6 }, "{bracket:?}");
    }
}

#[test]
fn hints_that_are_pure_noise_cost_only_a_few_attempts_more_than_halving() {
    let mut dice = fastrand::Rng::with_seed(2);
    for _ in 0..2000 {
        let edge = dice.f64() * 299.0;
        let halved = search(five_minutes(), |value| (broke_if(value > edge), None));
        let misled = search(five_minutes(), |value| (broke_if(value > edge), Some(dice.f64() * value)));
        assert_brackets(&halved, edge);
        assert_brackets(&misled, edge);
        assert!(searched(&halved) <= 11 && searched(&misled) <= 11 + HINTED_ATTEMPTS, "{misled:?}");
    }
}

#[test]
fn less_bandwidth_and_less_cpu_are_harsher() {
    let mut dice = fastrand::Rng::with_seed(3);
    for _ in 0..500 {
        for (unit, low, high) in [(Unit::BytesPerSecond, 1e3, 1e9), (Unit::Cpus, 0.01, 4.0)] {
            let edge = low * f64::powf(high / low, 0.01 + 0.98 * dice.f64());
            let bracket = search(Bracket::new(unit, low, high), |value| (broke_if(value < edge), None));
            assert_eq!(bracket.outcome(), BisectOutcome::Found, "{bracket:?}");
            assert!(bracket.breaks().unwrap() < edge && edge <= bracket.survives().unwrap());
            assert!(searched(&bracket) <= 12, "{bracket:?}");
        }
    }
}

#[test]
fn a_range_with_no_edge_says_on_which_side_it_lies() {
    let sturdy = search(five_minutes(), |_| (Effect::Survived, None));
    assert_eq!(
        (sturdy.outcome(), sturdy.survives(), sturdy.breaks()),
        (BisectOutcome::NothingBreaks, Some(300.0), None)
    );
    let frail = search(five_minutes(), |_| (Effect::Broke, None));
    assert_eq!((frail.outcome(), frail.survives(), frail.breaks()), (BisectOutcome::EverythingBreaks, None, Some(0.0)));
    assert!(sturdy.is_confirmed() && frail.is_confirmed());
}

#[test]
fn an_end_that_does_not_repeat_is_noise_and_is_never_reported_as_survived() {
    let mut visits = 0;
    let bracket = search(five_minutes(), |value| {
        visits += usize::from(value == 9.0);
        (broke_if(value > 10.0 || (value == 9.0 && visits == 2)), Some(10.2))
    });
    assert_eq!((bracket.outcome(), bracket.survives(), bracket.breaks()), (BisectOutcome::Noisy, Some(7.0), Some(9.0)));
    assert!(!bracket.is_confirmed());
}

#[test]
fn a_window_of_failure_is_not_monotonic() {
    let bracket = search(five_minutes(), |value| (broke_if((100.0..200.0).contains(&value)), None));
    assert_eq!((bracket.outcome(), bracket.survived_beyond()), (BisectOutcome::NotMonotonic, Some(300.0)));
    assert_eq!(bracket.meets(240.0), Some(false));
}

#[test]
fn a_miss_or_an_error_is_no_evidence() {
    for effect in [Effect::NotHit, Effect::Error] {
        let never = search(five_minutes(), |_| (effect, None));
        assert_eq!((never.outcome(), never.samples.len(), never.meets(1.0)), (BisectOutcome::Inconclusive, 2, None));

        let mut count = 0;
        let every_other = search(five_minutes(), |value| {
            count += 1;
            (if count % 2 == 1 { effect } else { broke_if(value > 42.0) }, Some(42.3))
        });
        assert_brackets(&every_other, 42.0);
    }
    let unhit = |cpus| (if cpus < 1.0 { Effect::Broke } else { Effect::NotHit }, None);
    let bracket = search(Bracket::new(Unit::Cpus, 0.1, 4.0), unhit);
    assert_eq!((bracket.outcome(), bracket.survives()), (BisectOutcome::Inconclusive, None));
    assert!(bracket.breaks().unwrap() >= 0.95);
}

#[test]
fn a_required_value_is_tried_unless_something_milder_broke() {
    for (required, met, tried) in [(5.0, true, 1), (9.8, true, 2), (10.5, false, 2), (240.0, false, 0)] {
        let bracket = Bracket { required: Some(required), ..five_minutes() };
        let bracket = search(bracket, |value| (broke_if(value > 10.0), Some(10.2)));
        assert_eq!((bracket.meets(required), bracket.at(required).count()), (Some(met), tried), "{required}");
    }
}

#[test]
fn every_search_ends_whatever_the_attempts_do() {
    let mut dice = fastrand::Rng::with_seed(4);
    let effects = [Effect::Survived, Effect::Broke, Effect::Broke, Effect::NotHit, Effect::Error];
    for _ in 0..2000 {
        let bracket = Bracket { resolution: dice.choice([0.001, 1.0, 999.0]), ..five_minutes() };
        let bracket = search(bracket, |_| (dice.choice(effects).unwrap(), Some(dice.f64() * 400.0)));
        assert!(bracket.samples.len() <= MOST_ATTEMPTS);
        assert!(bracket.survives().zip(bracket.breaks()).is_none_or(|(survives, breaks)| survives < breaks));
    }
}
