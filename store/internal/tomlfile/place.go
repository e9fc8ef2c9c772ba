package tomlfile

// Place is where a value stands in the file. Asking for a key or an item that is not there gives
// a place that does not exist, on the line of what would hold it.
type Place struct {
	Line   int
	absent bool
	keys   map[string]*Place
	items  []*Place
}

// Exists reports whether the file has anything here, even of the wrong type.
func (p *Place) Exists() bool { return !p.absent }

// Key returns the place of a key of this table.
func (p *Place) Key(name string) *Place {
	if child := p.keys[name]; child != nil {
		return child
	}
	return &Place{Line: p.Line, absent: true}
}

// Item returns the place of an item of this list. A lone value stands for a list of one.
func (p *Place) Item(i int) *Place {
	switch {
	case i < len(p.items):
		return p.items[i]
	case i == 0:
		return p
	}
	return &Place{Line: p.Line, absent: true}
}

// child finds or adds a key. Below an array of tables, keys belong to its latest table.
func (p *Place) child(name string, line int) *Place {
	if len(p.items) > 0 {
		p = p.items[len(p.items)-1]
	}
	if p.keys == nil {
		p.keys = map[string]*Place{}
	}
	if p.keys[name] == nil {
		p.keys[name] = &Place{Line: line}
	}
	return p.keys[name]
}

func (p *Place) addItem(line int) *Place {
	item := &Place{Line: line}
	p.items = append(p.items, item)
	return item
}
