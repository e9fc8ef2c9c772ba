package session_test

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/session"
)

func TestTranscript(t *testing.T) {
	var out strings.Builder
	require.NoError(t, session.Transcript(&out, "claude", strings.NewReader(`{"type":"system","subtype":"init"}
{"type":"assistant","message":{"content":[{"type":"text","text":"\u001b[2JLooking."},{"type":"tool_use","name":"Bash","input":{"command":"ls\npwd"}}]}}
{"type":"novel"}
`+strings.Repeat("x", 5_000_000)+`
{"type":"result","is_error":true,"terminal_reason":"max_turns","errors":["9 turns"]}`)))
	assert.Equal(t, "Looking.\n> Bash ls pwd\n{\"type\":\"novel\"}\n"+
		strings.Repeat("x", 2000)+" [and 4998000 more bytes]\n[out-of-turns: 9 turns]\n", out.String())
}

func TestTranscriptPrintsLinesAsTheyCome(t *testing.T) {
	log, agent := io.Pipe()
	shown, screen := io.Pipe()
	done := make(chan error)
	go func() { done <- session.Transcript(screen, "mine", log) }()
	_, err := io.WriteString(agent, "\x1b[31mfirst\r\n")
	require.NoError(t, err)
	line, err := bufio.NewReader(shown).ReadString('\n')
	require.NoError(t, err)
	assert.Equal(t, "first\n", line)
	require.NoError(t, agent.Close())
	require.NoError(t, <-done)
}
