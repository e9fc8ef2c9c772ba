// Package debuglog takes the records of `pawl --debug`, and does nothing until Start is called.
//
// A message is a constant, and all other text goes into attributes, whole and unquoted: the output masks it, and a
// secret that was cut or escaped would get past that. An attribute of type []string is a program's arguments.
// Environments, prompts and what a program prints on stdout are never logged.
//
// The package imports nothing of pawl's, as each job's supervisor would wait for that to be initialised.
package debuglog

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Output masks and writes records.
type Output interface {
	slog.Handler
	// Hide adds a secret that no environment variable holds.
	Hide(secret string)
}

// Tail is text whose end matters most, if it is too long to show.
type Tail string

var (
	output atomic.Pointer[Output]
	calls  atomic.Int64
)

// Start sends all records to an output, until stop is called.
func Start(to Output) (stop func()) {
	output.Store(&to)
	return func() { output.Store(nil) }
}

// On reports whether records are written. Ask before any work that only serves one.
func On() bool { return output.Load() != nil }

// Hide keeps a secret that no environment variable holds out of all later records.
func Hide(secret string) {
	if to := output.Load(); to != nil {
		(*to).Hide(secret)
	}
}

// Log writes a record. Args are keys and values, as for slog.
func Log(message string, args ...any) {
	if to := output.Load(); to != nil {
		slog.New(*to).Debug(message, args...)
	}
}

type labelsKey struct{}

// With labels the calls that are made under the context, to tell apart those of tasks that run side by side.
func With(ctx context.Context, args ...any) context.Context {
	if !On() {
		return ctx
	}
	return context.WithValue(ctx, labelsKey{}, args)
}

// Begin logs the start of a call, and returns the function that logs its end, with its duration and outcome.
// A call that ends within brief gets only that second record. Both have the same number.
func Begin(ctx context.Context, topic string, brief time.Duration, args ...any) (end func(outcome ...any)) {
	if !On() {
		return func(...any) {}
	}
	labels, _ := ctx.Value(labelsKey{}).([]any)
	name, began := slices.Concat([]any{"call", calls.Add(1)}, labels), time.Now()
	var once sync.Once
	announce := func() {
		once.Do(func() { Log(topic+" running", slices.Concat(name, args)...) })
	}
	if brief == 0 {
		announce()
	}
	timer := time.AfterFunc(brief, announce)
	return func(outcome ...any) {
		timer.Stop()
		once.Do(func() {}) // A timer that has just fired must not write after the end.
		took := time.Since(began).Round(100 * time.Microsecond)
		Log(topic+" ended", slices.Concat(name, []any{"took", took}, outcome, args)...)
	}
}
