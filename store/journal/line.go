package journal

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"sync"

	fastjson "github.com/goccy/go-json"
	"github.com/sourcegraph/conc"
)

// formatVersion is the newest format that this build reads, and the one it writes.
const formatVersion = 1

// A line is an event's JSON with one more field at its end: a checksum of all that stands
// before that field, seeded with the sum of the line above. A line that is altered, moved
// or removed therefore breaks the chain.
const (
	versionPrefix = `{"v":`
	sumPrefix     = `,"sum":"`
	sumLength     = len(sumPrefix) + len(`00000000"}`)
)

var (
	castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

	errNewer = errors.New("it was written by a newer pawl")
)

func encodeLine(event Event, previous uint32) (line []byte, sum uint32, err error) {
	body, err := json.Marshal(event)
	if err != nil {
		return nil, 0, err
	}
	body = body[:len(body)-1]
	sum = crc32.Update(previous, castagnoli(), body)
	return fmt.Appendf(body, "%s%08x\"}\n", sumPrefix, sum), sum, nil
}

// checkLine verifies a line, given without its newline, and returns its sum.
func checkLine(line []byte, previous uint32) (uint32, error) {
	rest, ok := bytes.CutPrefix(line, []byte(versionPrefix))
	if !ok {
		return 0, errors.New("it is not an event")
	}
	digits, _, _ := bytes.Cut(rest, []byte(","))
	if version, err := strconv.Atoi(string(digits)); err == nil && version > formatVersion {
		return 0, fmt.Errorf("%w (format %d; this one reads up to %d)", errNewer, version, formatVersion)
	}
	split := len(line) - sumLength
	if split < 0 || !bytes.HasPrefix(line[split:], []byte(sumPrefix)) {
		return 0, errors.New("it has no checksum")
	}
	sum := crc32.Update(previous, castagnoli(), line[:split])
	var want [len(`00000000"}`)]byte
	if !bytes.Equal(line[split+len(sumPrefix):], append(hex.AppendEncode(want[:0], binary.BigEndian.AppendUint32(make([]byte, 0, 4), sum)), `"}`...)) {
		return 0, errors.New("its checksum does not match")
	}
	return sum, nil
}

// position is how far a journal has been read.
type position struct {
	offset int64
	seq    int
	sum    uint32
}

// decode reads the whole lines at the start of data. What follows the last newline is a write
// that is torn or still under way, and is left for later. On an error, the position names the line before the bad one.
// The events overwrite those in room.
func decode(data []byte, at position, room []Event) ([]Event, position, error) {
	lines := bytes.Split(data, []byte("\n"))
	lines = lines[:len(lines)-1]
	end := at
	for _, line := range lines {
		sum, err := checkLine(line, end.sum)
		if err != nil {
			return nil, end, err
		}
		end = position{offset: end.offset + int64(len(line)) + 1, seq: end.seq + 1, sum: sum}
	}
	events, faults := parse(lines, room)
	for i := range events {
		if faults[i] == nil && events[i].Seq != at.seq+1+i {
			faults[i] = fmt.Errorf("it is numbered %d", events[i].Seq)
		}
		if faults[i] != nil {
			return nil, position{seq: at.seq + i}, faults[i]
		}
	}
	return events, end, nil
}

// parse is nearly all of the cost of reading a long journal, so it uses every core and a faster decoder than the standard one.
func parse(lines [][]byte, room []Event) ([]Event, []error) {
	events, faults := slices.Grow(room[:0], len(lines))[:len(lines)], make([]error, len(lines))
	const linesPerWorker = 256
	var workers conc.WaitGroup
	for first := 0; first < len(lines); first += linesPerWorker {
		workers.Go(func() {
			for i := first; i < min(first+linesPerWorker, len(lines)); i++ {
				events[i] = Event{}
				faults[i] = fastjson.Unmarshal(lines[i], &events[i])
			}
		})
	}
	workers.Wait()
	return events, faults
}
