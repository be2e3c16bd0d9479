# Reads `unkind report --format json` for suites/incidents, and fails with a line for each surprise.

def must_fail: {
  "held-port-broken/held-port": "host-port-conflict",
  "host-network-surge-broken/same-node": "host-port-conflict",
  "inner-timeout-broken/slow-load-balancer": "load-balancer-pending",
  "no-startup-retry-broken/busy-api-server": "api-server-unavailable",
  "progress-deadline-broken/slow-image-pull": "image-pull-slow",
  "progress-deadline-broken/slow-node": "rollout-stalled"
};

def name: "\(.suite)/\(.name)";

def conforms:
  if must_fail[name] then .verdict == "failed" and .class == must_fail[name]
  # A race, which a few attempts may all win.
  elif .suite == "failed-pods-broken" then .verdict == "passed" or .class == "failed-pods-left"
  else .verdict == "passed"
  end;

# Through `input`, with --null-input, so that an empty report is an error.
input
| [
  .gaps[].message,
  ((must_fail | keys) - [.scenarios[] | name] | .[] | "\(.) did not run."),
  (.scenarios[] | select(conforms | not) | "\(name) on \(.leg): \(.verdict), \(.class // "no class").")
]
| if . == [] then "Every twin did as it should." else join("\n") + "\n" | halt_error(1) end
