package keyed

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
)

// stepsToFind returns the mean number of slots that a table looks at for each of keys,
// and how often it changed its multiplier.
func stepsToFind[K comparable](keys []K, retriesLeft int) (steps float64, retries int) {
	t := newTable[K, struct{}](newHasher[K](), 8*len(keys))
	t.retries = mostMultipliers - retriesLeft
	for _, key := range keys {
		t.idOf(key)
	}
	for i, key := range keys {
		word := t.digest(key).word
		for at := t.home(word); t.slots[at] != uint32(i+1); at = t.after(at, word) {
			steps++
		}
	}
	return 1 + steps/float64(len(keys)), t.retries
}

func TestNumbersOfAnySpacingAreMostlyInTheirHomes(t *testing.T) {
	keys := make([]uint64, 10_000)
	for shift := range 50 {
		for i := range keys {
			keys[i] = uint64(i*7919%len(keys)) << shift
		}
		steps, _ := stepsToFind(keys, mostMultipliers)
		require.Less(t, steps, 1.3, "shift %d", shift)
	}
}

func TestKeysThatAlwaysCollideDoNotKeepATableRefilling(t *testing.T) {
	var keys []any // Go hashes the bits in an interface, and not their type
	for i := range 5000 {
		keys = append(keys, int64(i), uint64(i))
	}
	steps, retries := stepsToFind(keys, mostMultipliers)
	require.Less(t, steps, 3.0)
	require.LessOrEqual(t, retries, mostMultipliers)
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
		steps, _ := stepsToFind(keys, 0)
		require.Less(t, steps, 3.0, name)
	}
}

func TestShortStringsThatDifferAnywhereHaveDifferentHashes(t *testing.T) {
	var keys []string
	for length := 1; length <= 17; length++ {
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
	steps, _ := stepsToFind(keys, 0)
	require.Less(t, steps, 3.0)
}
