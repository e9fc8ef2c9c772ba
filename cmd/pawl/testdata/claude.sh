# Prints the events of Claude Code, for an agent.sh that plays it.

# finished [COST] ends a session that took 1,000 tokens.
finished() {
	echo '{"type":"result","subtype":"success","is_error":false,"terminal_reason":"completed","result":"done",'"${1:+\"total_cost_usd\":$1,}"'"usage":{"input_tokens":900,"output_tokens":100}}'
}

# refused STATUS ERROR [RESET_EPOCH] ends a session that the provider refused. It exits 0, as real programs may.
refused() {
	[ -z "$3" ] || echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'"$3"'}}'
	echo '{"type":"assistant","error":"'"$2"'","is_api_error_message":true,"message":{"content":[{"type":"text","text":"refused"}]}}'
	echo '{"type":"result","subtype":"success","is_error":true,"terminal_reason":"api_error","api_error_status":'"$1"',"result":"refused"}'
	exit 0
}

now() { date +%s; }
