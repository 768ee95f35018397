# shellcheck shell=bash
# A clean Debian root. Sourced by root from the project's root.

roots=$PWD/build/debian-root
root=$roots/copy

# Prints "MIRROR SUITE" for each of Debian's own archives that apt uses here. The arguments narrow them.
debian_archives() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Created-By: Packages' 'Origin: Debian' "$@" | sort -u
}

# Makes $root anew, as a copy of one that debootstrap made once.
make_root() {
  local mirror suite
  mkdir -p "$roots/downloads"
  suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  [[ -n $(debian_archives) ]] || apt-get -qq update
  if [[ ! -d $roots/$suite ]]; then
    read -r mirror _ < <(debian_archives "Codename: $suite")
    rm -rf "$roots/unfinished"
    unshare --mount debootstrap --variant=minbase "$suite" "$roots/unfinished" "$mirror" >/dev/null
    mv "$roots/unfinished" "$roots/$suite"
  fi
  rm -rf "$root"
  cp -a "$roots/$suite" "$root"
  debian_archives | sed 's/.*/deb & main/' >"$root/etc/apt/sources.list"
  apt-config dump Acquire::http Acquire::https Acquire::Check-Date Acquire::Check-Valid-Until \
    >"$root/etc/apt/apt.conf.d/as-outside"
  cp /etc/resolv.conf /etc/hosts "$root/etc"
  echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/disposable"
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d" # Starts no services.
  as_root useradd --create-home user
  as_root apt-get -qq update
}

# as_root COMMAND...: its mounts and all processes that it starts end with it.
as_root() {
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --kill-child sh -ec '
    mount --bind "$1" "$1"
    mount -t proc proc "$1/proc"
    mount -t sysfs -o ro sysfs "$1/sys"
    mount --bind "$1/../downloads" "$1/var/cache/apt/archives"
    exec chroot "$@"' sh "$root" \
    env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive "$@" </dev/null
}

as_user() { as_root runuser -u user -- env --chdir=/home/user "$@"; }

# Shows apt's output only if it fails.
apt_in_root() {
  local output
  output=$(as_root apt-get -qq -y --no-install-recommends -o Dpkg::Use-Pty=0 "$@" 2>&1) || {
    echo "$output" >&2
    return 1
  }
}
