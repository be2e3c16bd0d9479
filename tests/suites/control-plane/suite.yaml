# Each `stop` stands for a failure of the machine. The install is correct.
version: 1
name: control-plane
images: [busybox:1.37]
steps:
  - name: install
    run: |
      stop() {
        docker exec "$KIND_CLUSTER_NAME-control-plane" mv "/etc/kubernetes/manifests/$1.yaml" /root/
        kubectl wait --namespace kube-system --for delete "pod/$1-$KIND_CLUSTER_NAME-control-plane" --timeout 60s
      }
      case $UNKIND_SCENARIO in
        baseline) exit ;;
        scheduler-dies-unnoticed) stop kube-scheduler; exit ;;
        scheduler-dies) stop kube-scheduler ;;
        controller-manager-dies) stop kube-controller-manager ;;
        scheduler-is-locked-out)
          # Through the API, so this one is the install's own doing.
          kubectl delete clusterrolebinding system:kube-scheduler
          kubectl delete rolebinding --namespace kube-system system::leader-locking-kube-scheduler
          kubectl wait --namespace kube-system "pod/kube-scheduler-$KIND_CLUSTER_NAME-control-plane" \
            --for 'jsonpath={.status.containerStatuses[0].restartCount}=1' --timeout 90s ;;
      esac
      kubectl create deployment web --image busybox:1.37 -- sleep 3600
      kubectl rollout status deploy/web --timeout 3s
healthy: {stable_for: 0s}
scenarios:
  - name: scheduler-dies-unnoticed
  - name: controller-manager-dies
  - name: scheduler-dies
  - name: scheduler-is-locked-out
