//! Pods that RBAC keeps refusing, though all looks healthy.

use super::{Look, View};
use crate::class::Class;
use crate::evidence::{Denial, denial};
use crate::health::{self, Warning};

impl View<'_> {
    pub(super) fn refusals(&self, look: &mut Look) {
        let objects = self.objects;
        let of_rbac = objects.all().filter(|seen| seen.object.group() == "rbac.authorization.k8s.io");
        let last_grant = of_rbac.filter_map(|seen| seen.changed_at.or(seen.created_at)).fold(f64::MIN, f64::max);
        let mut standing = objects.denials.all();
        // An operator that is refused a write has left that work undone, whether or not it asks again.
        let is_undone =
            |denial: &Denial| self.awaits_rest && denial.permission.is_write() && denial.last_at > last_grant;
        standing.retain(|denial| {
            self.installed && (denial.is_recent(self.now) || is_undone(denial)) && self.is_calling(denial)
        });

        // A program may ask once to learn what it is allowed, and a role that came since may be what it lacked.
        let is_certain = |denial: &Denial| (denial.is_repeated() && denial.last_at > last_grant) || is_undone(denial);
        if let Some(open) = standing.iter().find(|denial| !is_certain(denial)).filter(|_| self.now < self.deadline) {
            look.undecided = Some(format!("{} to ask again for what RBAC refused it", open.caller));
        }
        standing.retain(is_certain);
        for denials in standing.chunk_by(|a, b| a.workload == b.workload) {
            let message = format!("{}; {}", denial::complaint(denials), denial::cure(denials));
            look.warnings.push(Warning { class: Class::RbacDenied, object: denials[0].workload.clone(), message });
        }
    }

    fn is_calling(&self, denial: &Denial) -> bool {
        let name = &denial.caller;
        let caller = self.objects.index.find("", &name.kind, &name.namespace, &name.name);
        caller.is_some_and(|caller| (self.counts)(caller) && !caller.terminating() && !health::has_ended(caller))
    }
}
