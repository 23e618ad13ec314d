package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/magpie/magpie/forkjoin"
)

// goFunctions returns a CSV file with a row for each function in the source of the
// standard library, tests aside: its package, file, name and number of lines.
func goFunctions(ctx context.Context) ([]byte, error) {
	root, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("finding Go's source with \"go env GOROOT\": %w", err)
	}
	source := os.DirFS(strings.TrimSpace(string(root)) + "/src")
	var names []string
	if err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "cmd" || path.Base(name) == "testdata" {
			return fs.SkipDir
		} else if err == nil && !entry.IsDir() && path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") {
			names = append(names, name)
		}
		return err
	}); err != nil {
		return nil, err
	}
	functions, err := forkjoin.MapErr(ctx, names, func(_ context.Context, name string) ([][]string, error) {
		text, err := fs.ReadFile(source, name)
		if err != nil {
			return nil, err
		}
		return functionsIn(name, text)
	})
	if err != nil {
		return nil, err
	}
	file := bytes.NewBufferString("package,file,function,lines\n")
	err = csv.NewWriter(file).WriteAll(slices.Concat(functions...))
	return file.Bytes(), err
}

func functionsIn(name string, text []byte) (records [][]string, _ error) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	lineOf := func(at token.Pos) int { return positions.PositionFor(at, false).Line }
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok {
			lines := lineOf(f.End()) - lineOf(f.Pos()) + 1
			records = append(records, []string{path.Dir(name), path.Base(name), f.Name.Name, strconv.Itoa(lines)})
		}
	}
	return records, nil
}
