# step NAME numbers this pass through NAME within the run. die_at WHEN kills the driver if $KILL_AT is "WHEN NAME.NUMBER".
step() {
	set -C
	number=1
	until true 2>/dev/null >"$RUN/steps/$1.$number"; do number=$((number + 1)); done
	set +C
	step=$1.$number
}

is_fatal() { [ "${KILL_AT-}" = "$1 $step" ]; }

die_at() {
	is_fatal "$1" || return 0
	: >"$RUN/killed"
	kill -KILL "$DRIVER"
	[ "$1" = after ] || exec sleep 600
}
