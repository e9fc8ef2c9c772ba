package logfile

import "bytes"

const masked = "[masked]"

// Mask replaces the secrets of env in s: the values of variables that are named like secrets,
// unless they are short, trivial or paths, and the passwords in any variable's URLs.
func Mask(env []string, s string) string {
	m := masker{secrets: secretsOf(env)}
	return string(m.mask([]byte(s), true))
}

// masker masks a stream. It holds back only an end that could be the start of a secret.
type masker struct {
	secrets []secret
	held    []byte
	in, out []byte
}

// mask returns what can be released after p, which is everything if p is the last of the
// stream. The result is valid until the next call.
func (m *masker) mask(p []byte, last bool) []byte {
	if len(m.secrets) == 0 {
		return p
	}
	m.in, m.out = append(append(m.in[:0], m.held...), p...), m.out[:0]
	pos, hold := 0, -1
	if last {
		hold = len(m.in)
	}
	next := make([]int, len(m.secrets))
	for i := range next {
		next[i] = -1
	}
	for {
		if hold < pos {
			hold = m.undecided(pos)
		}
		first := 0
		for i, s := range m.secrets {
			if next[i] < pos {
				next[i] = m.find(s.value, pos)
			}
			if next[i] < next[first] {
				first = i
			}
		}
		if next[first] >= hold {
			break
		}
		m.out = append(append(m.out, m.in[pos:next[first]]...), m.secrets[first].mask...)
		pos = next[first] + len(m.secrets[first].value)
	}
	m.out, m.held = append(m.out, m.in[pos:hold]...), append(m.held[:0], m.in[hold:]...)
	return m.out
}

// find returns where value next occurs, or else the end of the input.
func (m *masker) find(value []byte, from int) int {
	if i := bytes.Index(m.in[from:], value); i >= 0 {
		return from + i
	}
	return len(m.in)
}

// undecided returns the first position whose rest of the input is an unfinished secret.
func (m *masker) undecided(from int) int {
	for i := max(from, len(m.in)-len(m.secrets[0].value)); i < len(m.in); i++ {
		for _, s := range m.secrets {
			if len(s.value) > len(m.in)-i && bytes.HasPrefix(s.value, m.in[i:]) {
				return i
			}
		}
	}
	return len(m.in)
}
