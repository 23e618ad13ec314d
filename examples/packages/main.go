// Packages gives each Go package a fingerprint, as a build cache does: a hash of its
// source and of the fingerprints of all that it imports. Those must be made first,
// so the packages run as a graph.
//
//	go list -deps -json std | go run ./examples/packages
package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/magpie/magpie/forkjoin"
	"github.com/magpie/magpie/forkjoin/graph"
)

func main() {
	log.SetFlags(0)
	packages, err := read(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	err = fingerprintAll(context.Background(), packages)
	for _, p := range packages {
		if p.fingerprint != nil {
			fmt.Printf("%x  %s\n", p.fingerprint[:8], p.ImportPath)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

// A goPackage is one record of go list.
type goPackage struct {
	ImportPath, Dir  string
	GoFiles, Imports []string

	needs       []int // the positions of Imports in the list
	fingerprint []byte
}

func read(listing io.Reader) (packages []*goPackage, _ error) {
	position := map[string]int{}
	for records := json.NewDecoder(listing); records.More(); {
		p := new(goPackage)
		if err := records.Decode(p); err != nil {
			return nil, fmt.Errorf("reading the output of go list -deps -json: %w", err)
		}
		position[p.ImportPath], packages = len(packages), append(packages, p)
	}
	for _, p := range packages {
		for _, path := range p.Imports {
			if i, listed := position[path]; listed {
				p.needs = append(p.needs, i)
			} else if path != "C" {
				return nil, fmt.Errorf("%s imports %s, which is not listed (give go list -deps)", p.ImportPath, path)
			}
		}
	}
	return packages, nil
}

// fingerprintAll does every package but those that fail, and those that import them.
func fingerprintAll(ctx context.Context, packages []*goPackage) error {
	g, err := graph.New(len(packages), func(dst []int, i int) []int {
		return append(dst, packages[i].needs...)
	})
	if err != nil {
		return err
	}
	g, err = g.WithCosts(func(i int) float64 { return float64(len(packages[i].GoFiles)) })
	if err != nil {
		return err
	}
	return g.Run(ctx, func(w *forkjoin.Worker, i int) error {
		return packages[i].makeFingerprint(w, packages)
	}, forkjoin.KeepGoing())
}

func (p *goPackage) makeFingerprint(w *forkjoin.Worker, packages []*goPackage) error {
	// A node may fork, which keeps the cores busy while all else waits for the runtime.
	sums, err := forkjoin.MapErr(w.Context(), p.GoFiles, func(_ context.Context, name string) ([sha256.Size]byte, error) {
		source, err := os.ReadFile(filepath.Join(p.Dir, name))
		return sha256.Sum256(source), err
	}, forkjoin.In(w))
	if err != nil {
		return fmt.Errorf("%s: %w", p.ImportPath, err)
	}
	whole := sha256.New()
	for _, sum := range sums {
		whole.Write(sum[:])
	}
	for _, i := range p.needs {
		whole.Write(packages[i].fingerprint)
	}
	p.fingerprint = whole.Sum(nil)
	return nil
}
