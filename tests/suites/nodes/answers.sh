#!/bin/bash
# answers.sh NODE: the load balancer's three ports are answered from that node, within half a minute.
address=$(kubectl get service echo -o 'jsonpath={.status.loadBalancer.ingress[0].ip}')

ask() {
  timeout 2 bash -c "exec 3<>/dev/$1/$address/$2; [ $1 = tcp ] || echo >&3; head -n 1 <&3"
}

for _ in {1..30}; do
  [ "$(ask tcp 81), $(ask tcp 82), $(ask udp 83)" != "81 $1, 82 $1, 83 $1" ] || exit 0
  sleep 1
done
exit 1
