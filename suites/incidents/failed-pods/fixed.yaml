# One OpenShift install in three or so reported success, yet left pods in Error: now an installer, now a
# pruner or a collector. Nothing looked at the cluster once the installer had exited 0, and the report
# names no cause. The stand-in has a race, so it needs no fault: run it with --repeat 20.
#
# This twin's pods wait for their credentials, and it passes every time.
version: 1
name: failed-pods-fixed
images:
  - busybox:1.37
steps:
  - name: install
    run: |
      helm upgrade --install pruner ./chart --set waitForCredentials=true
      kubectl wait job/pruner --for condition=Complete --timeout 5m
healthy:
  within: 5s # the step has already waited for every pod to end
  stable_for: 1s
