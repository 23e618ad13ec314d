// Package runner drives the peers that are not written in Go.
//
// Each is one long-lived process, so that its pool is warm and its code
// compiled. It prints its version, then answers each request line with
// "NANOSECONDS ANSWER", timed inside the process. The requests are
//
//	fib N | tree N REPEATS | nqueens N | skynet LEAVES | uts T1|T3
//	tree-outside N REPEATS  Rayon only: enter the pool anew for each sum
//	uts-alone T1|T3         Rayon only: on one worker
//	load TYPE PATH          read a sort input
//	sort METHOD CHUNK       sort a fresh copy, CHUNK elements a call; answers 1 if the result is right
package runner

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/magpie/magpie/internal/bench/peers/contest"
)

// settle outlasts the spinning of a peer's idle workers, so that they are asleep
// before the next contestant starts.
const settle = 5 * time.Millisecond

// A Peer is a runtime in another language. Its process starts on first use.
type Peer struct {
	Name    string
	recipe  recipe
	warmUps int // extra untimed runs of each new request, for a JIT compiler

	process  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	version  string
	loaded   *Input
}

// The peers.
var (
	Rayon = &Peer{Name: "Rayon", recipe: rayonRecipe}
	TBB   = &Peer{Name: "oneTBB", recipe: tbbRecipe}
	Java  = &Peer{Name: "Java", recipe: javaRecipe, warmUps: 3}

	// These two only sort, and vqsort only numbers, on one thread.
	IPS4o  = &Peer{Name: "ips4o", recipe: ips4oRecipe}
	VQSort = &Peer{Name: "vqsort", recipe: vqsortRecipe}

	Runtimes = []*Peer{Rayon, TBB, Java}
	All      = []*Peer{Rayon, TBB, Java, IPS4o, VQSort, Taskflow, OpenMP}
)

// Contestant enters the peer with one request, whose answer must be want.
func (p *Peer) Contestant(request string, want int64) contest.Contestant {
	warmUps := p.warmUps
	return contest.Contestant{Name: p.Name, Remote: true, Timed: func() (time.Duration, error) {
		for start := time.Now(); warmUps > 0 && time.Since(start) < time.Second/2; warmUps-- {
			if _, err := p.ask(request, want); err != nil {
				return 0, err
			}
		}
		warmUps = 0
		return p.ask(request, want)
	}}
}

// Version is the peer's own account of its version, or empty if it never ran.
func (p *Peer) Version() string { return p.version }

// Stop ends the peer's process, if it has one.
func (p *Peer) Stop() error {
	if p.process == nil {
		return nil
	}
	err := errors.Join(p.requests.Close(), p.process.Wait())
	p.process, p.loaded = nil, nil
	return err
}

func (p *Peer) ask(request string, want int64) (time.Duration, error) {
	if p.process == nil {
		if err := p.start(); err != nil {
			return 0, err
		}
	}
	if _, err := fmt.Fprintln(p.requests, request); err != nil {
		return 0, fmt.Errorf("sending %q: %w", request, err)
	}
	var nanos, answer int64
	if _, err := fmt.Fscanln(p.replies, &nanos, &answer); err != nil {
		return 0, fmt.Errorf("no reply to %q: %w", request, err)
	}
	if answer != want {
		return 0, fmt.Errorf("%q gave %d, want %d", request, answer, want)
	}
	time.Sleep(settle)
	return time.Duration(nanos), nil
}

func (p *Peer) start() error {
	dir, err := p.Build(context.Background())
	if err != nil {
		return err
	}
	args := p.recipe.run(dir, fmt.Sprint(contest.Workers()))
	process := exec.Command(args[0], args[1:]...)
	process.Stderr = os.Stderr
	if p.requests, err = process.StdinPipe(); err != nil {
		return err
	}
	replies, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	p.process, p.replies = process, bufio.NewReader(replies)
	version, err := p.replies.ReadString('\n')
	if err != nil {
		return fmt.Errorf("%s ended before it gave its version: %w", args[0], err)
	}
	p.version = strings.TrimSpace(version)
	return nil
}
