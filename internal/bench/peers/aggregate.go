package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/internal/bench/peers/contest"
)

// This file has one aggregation of "name;value" lines, written twice. The parsing
// is shared, so the two differ only in how they cut the input and share it out.

// A summary is of one name's values, in tenths.
type summary struct{ least, most, sum, count int64 }

type summaries map[string]*summary

var errNoValue = errors.New("a line has no value")

func (all summaries) add(lines []byte) (summaries, error) {
	for line := range bytes.Lines(lines) {
		cut := bytes.IndexByte(line, ';')
		if cut < 0 {
			return nil, errNoValue
		}
		var v int64
		for _, c := range line[cut+1:] {
			if c >= '0' {
				v = 10*v + int64(c-'0')
			}
		}
		if line[cut+1] == '-' {
			v = -v
		}
		if s := all[string(line[:cut])]; s != nil {
			s.merge(summary{v, v, v, 1})
		} else {
			all[string(line[:cut])] = &summary{v, v, v, 1}
		}
	}
	return all, nil
}

func (s *summary) merge(o summary) {
	*s = summary{min(s.least, o.least), max(s.most, o.most), s.sum + o.sum, s.count + o.count}
}

func (all summaries) merge(part summaries) summaries {
	for name, p := range part {
		if s := all[name]; s != nil {
			s.merge(*p)
		} else {
			all[name] = p
		}
	}
	return all
}

func aggregateWithMagpie(r io.Reader) (summaries, error) {
	return forkjoin.FoldReader(context.Background(), r, '\n', func() summaries { return summaries{} }, summaries.add, summaries.merge)
}

// aggregateByHand assumes that a line fits in a buffer, and reads on after a bad one.
func aggregateByHand(r io.Reader) (summaries, error) {
	workers := contest.Workers()
	full, free := make(chan []byte, 2*workers), make(chan []byte, 4*workers)
	for range cap(free) {
		free <- make([]byte, 256<<10)
	}
	parts, errs := make([]summaries, workers), make([]error, workers+1)
	var running sync.WaitGroup
	for i := range workers {
		parts[i] = summaries{}
		running.Go(func() {
			for block := range full {
				if _, err := parts[i].add(block); err != nil {
					errs[i] = err
				}
				free <- block[:cap(block)]
			}
		})
	}
	for buffer, kept := <-free, 0; ; {
		n, err := io.ReadFull(r, buffer[kept:])
		data := buffer[:kept+n]
		if err != nil {
			if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				errs[workers] = err
			}
			full <- data
			break
		}
		cut := bytes.LastIndexByte(data, '\n') + 1
		buffer = <-free
		kept = copy(buffer, data[cut:])
		full <- data[:cut]
	}
	close(full)
	running.Wait()
	for _, part := range parts[1:] {
		parts[0].merge(part)
	}
	return parts[0], errors.Join(errs...)
}
