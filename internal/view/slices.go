package view

// mapSlice never returns nil, which JSON would encode as null instead of a list.
func mapSlice[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// cloneNonNil copies items into a slice that JSON encodes as a list, even if it is empty.
func cloneNonNil[T any](items []T) []T { return append([]T{}, items...) }

// orderedGroups groups strings by key, and keeps the keys in insertion order.
type orderedGroups[K comparable] struct {
	keys   []K
	values map[K][]string
}

func (g *orderedGroups[K]) add(key K, value string) {
	if g.values == nil {
		g.values = map[K][]string{}
	}
	if g.values[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.values[key] = append(g.values[key], value)
}
