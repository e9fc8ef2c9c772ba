# Works in two halves, and notes in the ledger what it has written and when it has finished.
. "$SCRIPTS/step.sh"
note() { echo "$PAWL_TASK $1 $PAWL_ATTEMPT" >>"$HOME/ledger"; }
[ -e /dev/fd/200 ] || exit 77 # Or the test could not see what is left running.

note started
echo "half $PAWL_ATTEMPT" >>"$PAWL_TASK"
note half
step agent-work
die_at before
[ -z "${WORK_TIME-}" ] || sleep "$WORK_TIME"
echo "done $PAWL_ATTEMPT" >>"$PAWL_TASK"
note done

# A child that stays is told to end once the agent has exited, and before the driver hears of that.
step agent-exit
witness() {
	trap '[ -e "$RUN/killed" ] || note finished; die_at after; exit' TERM
	sleep 600 >/dev/null &
	exec >/dev/null
	wait
}
: "$(witness &)"
