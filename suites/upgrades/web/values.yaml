release: "1.0"
replicas: 1
# A PodDisruptionBudget that keeps one pod.
budget: false

# Each of these is a flaw.
noProbeOrHook: false
newPasswordEachTime: false
hookThatStays: false
initRunsOnlyOnce: false
