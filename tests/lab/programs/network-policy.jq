# Turns the lists of NetworkPolicies, pods and namespaces into nftables rules, for IPv4.
input.items as $policies
| [input.items[] | select(.status.podIP and (.spec.hostNetwork | not))
   | select(.status.phase | IN("Succeeded", "Failed") | not)] as $pods
| input.items as $namespaces |

def selected_by($selector):
  (.metadata.labels // {}) as $labels
  | all($selector.matchLabels // {} | to_entries[]; $labels[.key] == .value)
    and all($selector.matchExpressions[]?;
      if .operator == "In" then IN(.values[]; $labels[.key])
      elif .operator == "NotIn" then IN(.values[]; $labels[.key]) | not
      else ($labels[.key] != null) == (.operator == "Exists") end);

def pods_of($peer; $home):
  [if $peer.namespaceSelector then $namespaces[] | select(selected_by($peer.namespaceSelector)).metadata.name
   else $home end] as $names
  | $pods[] | select(IN(.metadata.namespace; $names[]) and selected_by($peer.podSelector));

# Each way in which a rule's peers can match, as the address in $field.
def peer_matches($peers; $field; $home):
  if ($peers | length) == 0 then "" else $peers[] |
    if .ipBlock then
      .ipBlock | select(.cidr | contains(":") | not)
      | ["ip \($field) \(.cidr)", "ip \($field) != \(.except[]?)"] | join(" ")
    else "ip \($field) \(pods_of(.; $home).status.podIP)" end
  end;

# A named port is looked up in the pod that is called.
def port_matches($ports):
  if ($ports | length) == 0 then "" else $ports[] | . as $port | "meta l4proto \(.protocol | ascii_downcase) " +
    if .port == null then ""
    elif .port | type == "number" then "th dport >= \(.port) th dport <= \(.endPort // .port)"
    else
      $pods[] | .status.podIP as $address | .spec.containers[].ports[]?
      | select(.name == $port.port and .protocol == $port.protocol)
      | "ip daddr \($address) th dport \(.containerPort)"
    end
  end;

# A pod that any policy selects gets what one of them allows, and nothing else.
def chain($type; $peers; $own; $other):
  ($type | ascii_downcase) as $name
  | [$policies[] | select(IN(.spec.policyTypes[]; $type)) | .metadata.namespace as $home
     | {$home, rules: .spec[$name], pod: pods_of(.spec; $home).status.podIP}] as $isolated
  | "chain \($name)-rules {",
    ($isolated[] | . as {$home, $pod} | .rules[]?
     | "ip \($own) \($pod) \(peer_matches(.[$peers]; $other; $home)) \(port_matches(.ports)) return"),
    ($isolated[] | "ip \($own) \(.pod) drop"),
    "}";

"table ip network-policies",
"delete table ip network-policies",
if $policies == [] then empty else
  "table ip network-policies {",
  chain("Egress"; "to"; "saddr"; "daddr"),
  chain("Ingress"; "from"; "daddr"; "saddr"),
  # Where kindnetd judges: after DNAT and before SNAT, and since kind 0.32 also what a pod sends to its own node.
  "chain leaving {
    type filter hook postrouting priority srcnat - 5
    meta skuid 0 accept
    ct state established,related accept
    jump egress-rules
    jump ingress-rules
  }
  chain arriving {
    type filter hook input priority 101
    iifname != lo ct state new jump egress-rules
  }",
  "}"
end
