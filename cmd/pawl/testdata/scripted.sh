# The agent of the script tests. It keeps its prompt as $WORK/prompt-TASK-ATTEMPT, adds its task to
# $WORK/sessions, and then plays $WORK/agent.sh, or else does the work.
set -e

# work writes TASK.txt.
work() { echo "$PAWL_TASK" >"$PAWL_TASK.txt"; }

# await repeats a command until it succeeds.
await() {
	until "$@"; do
		[ "$SECONDS" -lt 120 ] || { echo "gave up waiting for: $*" >&2; exit 99; }
		sleep 0.03
	done
}

started() { grep -qx "$1" "$WORK/sessions"; }
recorded() { grep -q "\"type\":\"$1\",\"task\":\"$2\"" "$WORK/shop/.git/pawl/$PAWL_PLAN/journal.jsonl"; }
landed() { recorded landed "$1"; }

. "$(dirname "$0")/claude.sh"

cat >"$WORK/prompt-$PAWL_TASK-$PAWL_ATTEMPT"
echo "$PAWL_TASK" >>"$WORK/sessions"
if [ -f "$WORK/agent.sh" ]; then . "$WORK/agent.sh"; else work; fi
