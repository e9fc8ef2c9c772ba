# Stands in for git. Once there is a journal, each call that the driver makes is a step, named for its command.
[ "$PPID" = "${DRIVER-}" ] && [ -e "$HOME/repo/.git/pawl/repo/journal.jsonl" ] || exec "$TOOLBOX/git" "$@"
. "$SCRIPTS/step.sh"
for command; do
	case $command in -* | *=* | /*) ;; *) break ;; esac
done
case $* in
*" update-ref "*" refs/heads/"*) command=move-branch ;;
*" worktree list "*) command=worktree-list ;;
esac
step "$command"
die_at before
is_fatal after || exec "$TOOLBOX/git" "$@"
"$TOOLBOX/git" "$@"
die_at after
