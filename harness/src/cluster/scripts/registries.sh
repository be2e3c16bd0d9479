#!/bin/bash
# Writes our two folders of containerd's `config_path`, and prints the registries that the user's folders have settings for.
# containerd takes the first folder that has the registry or `_default`: /etc/unkind/first, the user's, /etc/unkind/last.
server=$1 mirror=$2 proof_registry=$3 listed_registries=("${@:4}")
shopt -s nullglob

IFS=: read -ra roots <<<"$(sed -n 's|.*"/etc/unkind/first:\(.*\):/etc/unkind/last".*|\1|p' /etc/containerd/config.toml)"
for root in "${roots[@]}"; do
  for folder in "$root"/*/; do basename "$folder"; done
done

# The folder that containerd would take for a registry, if the user has one.
users_folder() {
  for root in "${roots[@]}"; do
    for name in "${1/:/_}_" "$1" _default; do
      if [ -d "$root/$name" ]; then echo "$root/$name" && return; fi
    done
  done
}

rm -rf /etc/unkind/first
for folder in last/_default "first/$proof_registry"; do
  mkdir -p "/etc/unkind/$folder"
  printf '%s' "$server" >"/etc/unkind/$folder/hosts.toml"
done

# The user's folders may be mounted from the host, so they are only read. For a registry of the suite's images,
# a copy asks the proxy for those before it asks the user's hosts.
for registry in "${listed_registries[@]}"; do
  folder=$(users_folder "$registry") copy=/etc/unkind/first/$registry
  # Without the file, containerd reads the certificates beside it. An inline table cannot be added to.
  if [ -n "$folder" ] && [ -s "$folder/hosts.toml" ] && ! grep -qE '^\s*host\s*[.=]' "$folder/hosts.toml"; then
    cp -rL "$folder" "$copy"
    mirror=$mirror awk '/^[ \t]*\[[ \t]*"?(host|header)/ && !added++ {print ENVIRON["mirror"]}
      {print} END {if (!added) print ENVIRON["mirror"]}' "$folder/hosts.toml" >"$copy/hosts.toml"
  fi
done
