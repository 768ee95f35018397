# shellcheck shell=bash
# Sourced by the scripts of this folder.

# expect WHAT PATTERN COMMAND...: the command must succeed, and all that it prints must match the glob.
expect() {
  local what=$1 pattern=$2 output status
  shift 2
  output=$("$@" 2>&1) && status=0 || status=$?
  # shellcheck disable=SC2053
  if ((status != 0)) || [[ $output != $pattern ]]; then
    printf 'FAILED: %s\n  wanted: %s\n  got, with status %s: %s\n' "$what" "$pattern" "$status" "$output" >&2
    exit 1
  fi
  echo "ok: $what"
}

# status_of COMMAND...: prints the command's status after its output.
status_of() { "$@" && echo "status 0" || echo "status $?"; }
