// Command mutants shows that the tests can fail. It builds them with one real bug
// at a time, through an overlay that leaves the tree as it is, and exits with
// status 1 unless they pass without the bug and fail with it.
//
// An argument is a regular expression that picks mutants by name.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// A mutant is a bug: in file, the one occurrence of old becomes new.
type mutant struct {
	name     string
	file     string // from the module's root
	old, new string
	caughtBy check
}

// A check is one test.
type check struct{ dir, test, tags string }

func main() {
	flag.Parse()
	if err := tryAll(flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(1)
	}
}

func tryAll(pattern string) error {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "mutants")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return fmt.Errorf("finding the module: %w", err)
	}

	l := lab{root: strings.TrimSpace(string(root)), scratch: scratch, sound: map[check]bool{}}
	tried, caught := 0, 0
	for _, m := range mutants {
		if !wanted.MatchString(m.name) {
			continue
		}
		tried++
		if err := l.try(m); err != nil {
			fmt.Printf("FAIL    %s: %v\n", m.name, err)
			continue
		}
		caught++
		fmt.Printf("caught  %s (%s)\n", m.name, m.caughtBy.test)
	}
	fmt.Printf("%d of %d caught\n", caught, tried)
	switch {
	case tried == 0:
		return fmt.Errorf("no mutant's name matches %q", pattern)
	case caught < tried:
		return fmt.Errorf("%d not caught", tried-caught)
	}
	return nil
}

// apply returns the text of m's file with the bug in it.
func (m mutant) apply(root string) ([]byte, error) {
	text, err := os.ReadFile(filepath.Join(root, m.file))
	if err != nil {
		return nil, err
	}
	if n := bytes.Count(text, []byte(m.old)); n != 1 {
		return nil, fmt.Errorf("%s has %q %d times, want once: update the mutant", m.file, m.old, n)
	}
	return bytes.Replace(text, []byte(m.old), []byte(m.new), 1), nil
}

type lab struct {
	root, scratch string
	sound         map[check]bool // has passed with no bug
}

var errSurvived = errors.New("survived")

// try returns nil if m is caught.
func (l lab) try(m mutant) error {
	mutated, err := m.apply(l.root)
	if err != nil {
		return err
	}
	c := m.caughtBy
	if !l.sound[c] {
		passed, output, err := l.test(c)
		if err != nil {
			return err
		}
		if !passed || !strings.Contains(output, "--- PASS: "+c.test+" ") {
			return fmt.Errorf("%s does not pass even without the bug:\n%s", c.test, output)
		}
		l.sound[c] = true
	}

	source, overlay := filepath.Join(l.scratch, "mutant.go"), filepath.Join(l.scratch, "overlay.json")
	replacement, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(l.root, m.file): source}})
	if err := errors.Join(err, os.WriteFile(source, mutated, 0o600), os.WriteFile(overlay, replacement, 0o600)); err != nil {
		return err
	}
	passed, _, err := l.test(c, "-overlay", overlay)
	if passed {
		return fmt.Errorf("%w %s", errSurvived, c.test)
	}
	return err
}

// test builds and runs apart, so that a bug that does not compile is not taken for caught.
func (l lab) test(c check, buildFlags ...string) (passed bool, output string, _ error) {
	binary := filepath.Join(l.scratch, "test.exe")
	build := exec.Command("go", append([]string{"test", "-c", "-vet=off", "-tags", c.tags, "-o", binary}, buildFlags...)...)
	build.Dir = filepath.Join(l.root, c.dir)
	if out, err := build.CombinedOutput(); err != nil {
		return false, "", fmt.Errorf("does not build: %w\n%s", err, out)
	}

	run := exec.Command(binary, "-test.run", "^"+c.test+"$", "-test.v", "-test.failfast", "-test.timeout", "1m")
	run.Dir = build.Dir
	run.Env = append(os.Environ(), "RAPID_NOFAILFILE=true", "RAPID_SHRINKTIME=0s")
	out, err := run.CombinedOutput()
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		return false, string(out), nil
	}
	return err == nil, string(out), err
}
