package keyed

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
)

// stepsToFind returns the mean number of slots that a table looks at for each of keys.
func stepsToFind[K comparable](keys []K) float64 {
	t := &(&tally[K, struct{}]{n: 8 * len(keys), hasher: newHasher[K]()}).newWorkspace().table
	for _, key := range keys {
		t.find(key)
	}
	steps := 0
	for i, key := range keys {
		hash := t.hash(key)
		slot := t.slotAt(hash, 0)
		if t.word {
			slot, hash = &t.slots[home(&key, t.shift)], scramble(wordOf(&key), t.mask, t.factor)
		}
		for step := 0; *slot != uint32(i+1); step++ {
			slot = t.slotAt(hash, step)
			steps++
		}
	}
	return 1 + float64(steps)/float64(len(keys))
}

func TestNoPatternOfKeysMakesLongSearches(t *testing.T) {
	inverse := new(big.Int).ModInverse(new(big.Int).SetUint64(golden), new(big.Int).Lsh(big.NewInt(1), 64)).Uint64()
	for name, key := range map[string]func(i uint64) uint64{
		"consecutive":                func(i uint64) uint64 { return i },
		"high bits":                  func(i uint64) uint64 { return i << 50 },
		"middle bits":                func(i uint64) uint64 { return i << 29 },
		"one home":                   func(i uint64) uint64 { return i * inverse },
		"a row of homes, twice over": func(i uint64) uint64 { return (i/2<<48 + i%2) * inverse },
	} {
		keys := make([]uint64, 16_000)
		for i := range keys {
			keys[i] = key(uint64(i))
		}
		require.Less(t, stepsToFind(keys), 3.0, name)
	}
}

func TestShortStringsThatDifferAnywhereHaveDifferentHashes(t *testing.T) {
	var keys []string
	for length := 1; length <= 9; length++ {
		keys = append(keys, string(make([]byte, length)))
		for at := range length {
			for b := 1; b < 256; b++ {
				key := make([]byte, length)
				key[at] = byte(b)
				keys = append(keys, string(key))
			}
		}
	}
	require.Equal(t, keys, Distinct(keys))
	require.Less(t, stepsToFind(keys), 3.0)
}
