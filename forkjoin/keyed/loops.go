package keyed

// These are the innermost loops. Those that call the user's functions are kept out
// of line and few in variables, because Go reloads every live one after a call.

// readKeys reads rows that all have the same value.
//
//go:noinline
func readKeys[E, K, V any](keys []K, values []V, xs []E, keyOf func(E) K, value V) {
	for i := range values {
		values[i] = value
	}
	xs = xs[:len(keys)]
	for i := range keys {
		keys[i] = keyOf(xs[i])
	}
}

//go:noinline
func combineInto[V any](totals []V, ids []uint32, values []V, combine func(V, V) V) {
	values = values[:len(ids)]
	for i, id := range ids {
		total := &totals[id]
		*total = combine(*total, values[i])
	}
}

// A reducer is the arguments of Reduce.
type reducer[E any, K comparable, V any] struct {
	xs      []E
	key     func(E) K
	value   func(E) V
	combine func(V, V) V
}

//go:noinline
func (r *reducer[E, K, V]) read(keys []K, values []V, lo int) {
	for i, x := range r.xs[lo : lo+len(keys)] {
		keys[i], values[i] = r.key(x), r.value(x)
	}
}

//go:noinline
func (r *reducer[E, K, V]) addRows(t *table[K, V], lo, hi int) {
	xs := r.xs[lo:hi]
	for i := range xs {
		x := &xs[i]
		key := r.key(*x)
		id := t.guess(key)
		if id == 0 {
			known := t.count
			if id = t.idOf(key); t.count > known {
				t.totals[id] = r.value(*x)
				continue
			}
		}
		total := &t.totals[id]
		value := r.value(*x)
		*total = r.combine(*total, value)
	}
}

// countRows, enterRows and addKeys are the addRows of Count, Group and Distinct.
//
//go:noinline
func countRows[E any, K comparable](t *table[K, int], xs []E, keyOf func(E) K) {
	for i := range xs {
		key := keyOf(xs[i])
		id := t.guess(key)
		if id == 0 {
			id = t.idOf(key)
		}
		t.totals[id]++
	}
}

//go:noinline
func enterRows[E any, K comparable](t *table[K, extent], xs []E, keyOf func(E) K, entries []uint16) {
	for i := range xs {
		key := keyOf(xs[i])
		id := t.guess(key)
		if id == 0 {
			id = t.idOf(key)
		}
		t.totals[id].size++
		entries[i] = uint16(id - 1)
	}
}

//go:noinline
func addKeys[K comparable](t *table[K, struct{}], keys []K) {
	for _, key := range keys {
		if t.guess(key) == 0 {
			t.idOf(key)
		}
	}
}
