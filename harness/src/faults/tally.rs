//! A fault's proof that it hit.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use unkind_core::results::FaultResult;

#[derive(Default)]
pub struct Tally(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    by_workload: BTreeMap<String, u64>,
    remarks: Vec<String>,
    void: bool,
}

impl Tally {
    pub fn add(&self, workload: String, times: u64) {
        *self.0.lock().by_workload.entry(workload).or_default() += times;
    }

    /// Something that kept the fault from its full effect.
    pub fn remark(&self, remark: String) {
        let remarks = &mut self.0.lock().remarks;
        if !remarks.contains(&remark) {
            remarks.push(remark);
        }
    }

    /// Whatever it hit, the fault does not count as tested.
    pub fn void(&self, why: String) {
        self.remark(why);
        self.0.lock().void = true;
    }

    pub fn is_void(&self) -> bool {
        self.0.lock().void
    }

    pub fn remarks(&self) -> Vec<String> {
        self.0.lock().remarks.clone()
    }

    pub fn hits(&self) -> u64 {
        self.0.lock().by_workload.values().sum()
    }

    pub fn result(&self, name: &str) -> FaultResult {
        let by_workload = self.0.lock().by_workload.clone();
        FaultResult { r#type: name.into(), hits: by_workload.values().sum(), by_workload, lasted: None }
    }
}
