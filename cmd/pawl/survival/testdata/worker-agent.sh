# The agent of a worker named $WORKER. It does half of its task, and the rest once $SITE/go exists. Where it finds that half, it finishes at once.
echo "$WORKER $PAWL_TASK" >>"$SITE/starts"
cat >"$SITE/prompt-$WORKER"
if [ ! -e "$PAWL_TASK" ]; then
	echo half >"$PAWL_TASK"
	echo "half way on $WORKER"
	echo $$ >"$SITE/$PAWL_TASK.pid"
	until [ -e "$SITE/go" ]; do sleep 0.05; done
fi
echo "done by $WORKER" >>"$PAWL_TASK"
echo "finished on $WORKER"
: >"$SITE/$PAWL_TASK.finished-$WORKER"
