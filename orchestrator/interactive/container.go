package interactive

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// container is a JSON object or array whose items keep their order and their very bytes.
type container struct {
	open  json.Delim
	items []item
}

// item has no key in an array.
type item struct{ key, value string }

// parse takes valid JSON apart by one level. An absent value is an empty container.
func parse(value string, open json.Delim) (*container, error) {
	c := &container{open: open}
	if value == "" || value == "null" {
		return c, nil
	}
	decoder := json.NewDecoder(strings.NewReader(value))
	if first, _ := decoder.Token(); first != open {
		return nil, errors.New("is not " + map[json.Delim]string{'{': "an object", '[': "a list"}[open])
	}
	for decoder.More() {
		var key string
		if open == '{' {
			token, err := decoder.Token()
			if err != nil {
				return nil, err
			}
			if key, _ = token.(string); c.get(key) != "" && key == "hooks" {
				return nil, errors.New(`has "hooks" twice`)
			}
		}
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return nil, err
		}
		c.items = append(c.items, item{key, string(raw)})
	}
	return c, nil
}

func (c *container) index(key string) int {
	return slices.IndexFunc(c.items, func(it item) bool { return it.key == key })
}

func (c *container) get(key string) string {
	if i := c.index(key); i >= 0 {
		return c.items[i].value
	}
	return ""
}

// set adds a new key at the end, and removes a key whose value is "".
func (c *container) set(key, value string) {
	switch i := c.index(key); {
	case i >= 0 && value == "":
		c.items = slices.Delete(c.items, i, i+1)
	case i >= 0:
		c.items[i].value = value
	case value != "":
		c.items = append(c.items, item{key, value})
	}
}

// layout is how a file breaks and indents its lines. Both are empty in a file of one line.
type layout struct{ newline, indent string }

func layoutOf(content string) layout {
	first, rest, broken := strings.Cut(content, "\n")
	switch {
	case !strings.Contains(content, ":"):
		return layout{"\n", "  "}
	case !broken:
		return layout{}
	}
	rest = strings.TrimLeft(rest, "\r\n")
	return layout{first[len(strings.TrimSuffix(first, "\r")):] + "\n", rest[:len(rest)-len(strings.TrimLeft(rest, " \t"))]}
}

func (l layout) line(depth int) string { return l.newline + strings.Repeat(l.indent, depth) }

// spread lays out a compact value that stands at that depth.
func (l layout) spread(value string, depth int) string {
	var out bytes.Buffer
	if l.newline == "" || json.Indent(&out, []byte(value), strings.Repeat(l.indent, depth), l.indent) != nil {
		return value
	}
	return strings.ReplaceAll(out.String(), "\n", l.newline)
}

// render returns "" for an empty container.
func (l layout) render(c *container, depth int) string {
	if len(c.items) == 0 {
		return ""
	}
	lines, colon, end := make([]string, len(c.items)), ":", "]"
	if l.newline != "" {
		colon = ": "
	}
	for i, it := range c.items {
		if c.open == '{' {
			key, _ := json.Marshal(it.key)
			it.value, end = string(key)+colon+it.value, "}"
		}
		lines[i] = l.line(depth+1) + it.value
	}
	return c.open.String() + strings.Join(lines, ",") + l.line(depth) + end
}
