#!/bin/bash
# Prints how many more calls redirect.sh has readdressed to the proxy than have left the node, since this last ran.
# A step may have flushed the table.
rules=$(nft list table ip unkind 2>/dev/null || true)
dropped=$(awk '$1 == "chain" {chain = $2}
  {for (i = 1; i < NF; i++) if ($i == "packets") sum += chain == "pods" ? $(i + 1) : -$(i + 1)}
  END {print sum + 0}' <<<"$rules")
before=$(cat /run/unkind-dropped 2>/dev/null || echo 0)
echo "$dropped" >/run/unkind-dropped
echo $((dropped > before ? dropped - before : 0))
