#!/usr/bin/env bash
# Usage: open-history.sh DIR [FRAMEWORK...]
# Checks out the branch `history` in DIR, or begins it, and merges the packaged history into it.
# It fetches nothing, so the clone must have every branch.
set -euo pipefail

if git show-ref --quiet --verify refs/remotes/origin/history; then
  git worktree add --quiet --detach "$1" refs/remotes/origin/history
else
  git worktree add --quiet --detach "$1"
  git -C "$1" switch --quiet --orphan history
fi
fwbench history sync --store "$@"
