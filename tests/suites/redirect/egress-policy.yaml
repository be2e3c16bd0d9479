# A NetworkPolicy sees the API server's own address and port, on its node and on another, with and without a fault.
version: 1
name: egress-policy
cluster: {config: kind.yaml}
images: [curlimages/curl:8.11.1]
steps:
  - name: install
    run: |
      source pods.sh
      start near control-plane
      start far worker
      kubectl wait pod/near pod/far --for condition=Ready --timeout 2m
      server=$(kubectl get endpointslice kubernetes -o 'jsonpath={.endpoints[0].addresses[0]}')

      # The Service's own port is not the API server's, so this blocks it. Before kind 0.32, kindnetd lets a pod reach its own node.
      allow '{ports: [{port: 443}]}'
      await far '000 exit 28'
      if [ -n "${UNKIND_LAB_ENTERED:-}" ]; then await near '000 exit 28'; fi

      case $UNKIND_SCENARIO in
        baseline) rule='{ports: [{port: 6443}]}' answer='200 exit 0' ;;
        error) rule="{to: [{ipBlock: {cidr: $server/32}}]}" answer='500 exit 0' ;;
        reset) rule='{ports: [{port: 6443}]}' answer='000 exit 56' ;;
      esac
      allow "$rule"
      await far "$answer"
      await near "$answer"
healthy: {stable_for: 0s}
scenarios:
  - name: error
    faults: [{type: busy-api-server, clients: pods}]
  - name: reset
    faults: [{type: busy-api-server, clients: pods, mode: reset}]
