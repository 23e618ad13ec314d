package runner

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"reflect"
	"time"
	"unsafe"

	"github.com/magpie/magpie/internal/bench/peers/contest"
)

// A Method picks the peer's sort. The names are Rayon's. The C++ peers have only
// an unstable one; Java's parallelSort serves for all.
type Method string

// Numbers take Unstable, integers in Rayon also Stable, and ByKey is for pairs.
const (
	Stable     Method = "par_sort"
	Unstable   Method = "par_sort_unstable"
	UnstableBy Method = "par_sort_unstable_by"
	StableBy   Method = "par_sort_by"
	ByKey      Method = "par_sort_by_key"
)

// An Input is data for the peers to sort.
type Input struct {
	// Chunk, if set, makes each run sort every Chunk elements by a call of their
	// own, and report the time of one call. It is for sizes too small to time singly.
	Chunk int

	kind   string
	length int
	encode func() []byte
}

// NewInput hands xs, which must not change afterwards, to the peers. E is an integer,
// float or string type, or a pair: a 16-byte struct ordered by its first field, a uint64.
func NewInput[E any](xs []E) *Input {
	t := reflect.TypeFor[E]()
	in := &Input{length: len(xs), encode: func() []byte {
		return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(xs))), len(xs)*int(t.Size()))
	}}
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		in.kind = fmt.Sprint("i", t.Bits())
	case zero.CanUint():
		in.kind = fmt.Sprint("u", t.Bits())
	case zero.CanFloat():
		in.kind = fmt.Sprint("f", t.Bits())
	case t.Kind() == reflect.Struct && t.Size() == 16 && t.Field(0).Type.Kind() == reflect.Uint64:
		in.kind = "pair"
	case t.Kind() == reflect.String:
		in.kind = "string"
		in.encode = func() (encoded []byte) {
			for _, s := range unsafe.Slice((*string)(unsafe.Pointer(unsafe.SliceData(xs))), len(xs)) {
				encoded = append(binary.NativeEndian.AppendUint32(encoded, uint32(len(s))), s...)
			}
			return encoded
		}
	default:
		panic(fmt.Sprintf("runner: the peers cannot sort %v", t))
	}
	return in
}

// Sort enters the peer to sort a fresh copy of in. The peer checks its own
// result: in order, and the same elements.
func (p *Peer) Sort(in *Input, method Method) contest.Contestant {
	chunk := max(in.length, 1)
	if in.Chunk > 0 {
		chunk = in.Chunk
	}
	c := p.Contestant(fmt.Sprint("sort ", method, " ", chunk), 1)
	sort := c.Timed
	c.Ops = in.length / chunk
	c.Timed = func() (time.Duration, error) {
		if err := p.load(in); err != nil {
			return 0, err
		}
		return sort()
	}
	return c
}

func (p *Peer) load(in *Input) error {
	if p.loaded == in {
		return nil
	}
	file, err := os.CreateTemp("", "magpie-peers-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(in.encode())
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if _, err := p.ask("load "+in.kind+" "+file.Name(), int64(in.length)); err != nil {
		return err
	}
	p.loaded = in
	return nil
}
