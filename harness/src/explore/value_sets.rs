//! Which values may share an attempt. In one set, each still does to the objects all that it does alone.

use unkind_core::chart::{Setting, UsualObjects, ValueEffect};
use unkind_core::evidence::Object;
use unkind_core::explore::ValueChange;

/// Each try is a rendering. A value that fits none of the first sets gets one of its own.
const MOST_TRIES: usize = 3;

#[derive(Default)]
struct ValueSet {
    settings: Vec<Setting>,
    effects: Vec<ValueEffect>,
}

/// Gives each change its `set`. `render` gives nothing if the chart refuses those settings.
pub async fn assign<'a>(
    changes: impl Iterator<Item = &'a mut ValueChange>,
    usual: &UsualObjects,
    render: impl AsyncFn(&[Setting]) -> Option<Vec<Object>>,
) {
    let mut sets: Vec<ValueSet> = Vec::new();
    for change in changes {
        let own = usual.effect(&change.objects);
        change.set = sets.len();
        for (number, set) in sets.iter().enumerate().take(MOST_TRIES) {
            let Some(objects) = render(&[&set.settings[..], &change.after].concat()).await else { continue };
            let together = usual.effect(&objects);
            if set.effects.iter().chain([&own]).all(|effect| effect.is_part_of(&together)) {
                change.set = number;
                break;
            }
        }
        if change.set == sets.len() {
            sets.push(ValueSet::default());
        }
        sets[change.set].settings.extend(change.after.clone());
        sets[change.set].effects.push(own);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use unkind_core::explore::Risk;

    use super::*;

    /// A Service that is headless only if it is not balanced, in a chart that refuses `old` with `new`.
    fn render(settings: &[Setting]) -> Option<Vec<Object>> {
        let has = |key: &str| settings.iter().any(|setting| setting.key == key);
        let spec = json!({
            "balanced": has("balanced"),
            "headless": has("headless") && !has("balanced"),
            "old": has("old"),
            "new": has("new"),
        });
        (!has("old") || !has("new")).then(|| vec![json!({"kind": "Service", "spec": spec}).into()])
    }

    async fn sets_of(keys: &[&str]) -> Vec<usize> {
        let change = |key: &&str| {
            let after = vec![Setting::of_value(key, &json!(true))];
            let objects = render(&after).unwrap();
            ValueChange { key: key.to_string(), risk: Risk::Feature, before: Vec::new(), after, objects, set: 0 }
        };
        let (mut changes, usual) = (keys.iter().map(change).collect::<Vec<_>>(), render(&[]).unwrap());
        assign(changes.iter_mut(), &UsualObjects::new(&usual, &usual), async |settings| render(settings)).await;
        changes.iter().map(|change| change.set).collect()
    }

    #[tokio::test]
    async fn a_value_shares_no_set_with_one_that_undoes_it_whichever_comes_first() {
        assert_eq!(sets_of(&["headless", "balanced", "old"]).await, [0, 1, 0]);
        assert_eq!(sets_of(&["balanced", "old", "headless"]).await, [0, 0, 1]);
    }

    #[tokio::test]
    async fn values_that_the_chart_refuses_together_share_no_set() {
        assert_eq!(sets_of(&["old", "new", "balanced"]).await, [0, 1, 0]);
    }
}
