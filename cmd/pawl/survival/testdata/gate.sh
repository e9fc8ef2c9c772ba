# Holds the first candidate's gate until the second is gated on top of it.
. "$SCRIPTS/step.sh"
step gate
die_at before
if [ -e A ] && [ -e B ]; then : >"$HOME/stacked"; fi
until [ -e "$HOME/stacked" ]; do sleep 0.02; done
