package simulate

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var computePaths = []string{"deque", "forkjoin", "internal/sched", "internal/sort", "internal/executor/stream"}

// unseen matches the names, after their package's path, that share state, wait or
// vary from run to run where the simulator cannot see it. A seeded generator is fine.
var unseen = regexp.MustCompile(`^(sync(/atomic)?\..*` +
	`|runtime\.(Gosched|GOMAXPROCS|NumCPU)` +
	`|time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)` +
	`|math/rand(/v2)?\.(N|Perm|Shuffle|(Int|Uint|Float|Norm|Exp).*))$`)

// bypasses lists the places in a source file that go round the shim.
func bypasses(t *testing.T, name string, source []byte) (found []string) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
	require.NoError(t, err)
	imported := map[string]string{}
	for _, spec := range file.Imports {
		pkg, err := strconv.Unquote(spec.Path.Value)
		require.NoError(t, err)
		as := path.Base(strings.TrimSuffix(pkg, "/v2"))
		if spec.Name != nil {
			as = spec.Name.Name
		}
		imported[as] = pkg
	}
	ast.Inspect(file, func(node ast.Node) bool {
		if what := bypass(node, imported); what != "" {
			found = append(found, fmt.Sprintf("%s:%d: %s", name, files.Position(node.Pos()).Line, what))
		}
		return true
	})
	return found
}

func bypass(node ast.Node, imported map[string]string) string {
	switch node := node.(type) {
	case *ast.GoStmt:
		return "go statement"
	case *ast.CallExpr:
		// A channel that the caller made is the caller's own shared state.
		if f, ok := node.Fun.(*ast.Ident); ok && f.Name == "make" {
			if _, ok := node.Args[0].(*ast.ChanType); ok {
				return "channel"
			}
		}
	case *ast.SelectorExpr:
		if pkg, ok := node.X.(*ast.Ident); ok {
			return unseen.FindString(imported[pkg.Name] + "." + node.Sel.Name)
		}
	}
	return ""
}

func TestSharedStateOnTheComputePathsGoesThroughTheShim(t *testing.T) {
	repository := os.DirFS("../../..")
	var found []string
	for _, root := range computePaths {
		require.NoError(t, fs.WalkDir(repository, root, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || path.Dir(name) == "internal/sched/shim" {
				return err
			}
			source, err := fs.ReadFile(repository, name)
			found = append(found, bypasses(t, name, source)...)
			return err
		}))
	}
	require.Empty(t, strings.Join(found, "\n"), "use package shim, so that the explorer and the simulator see these")
}

func TestEachWayRoundTheShimIsFound(t *testing.T) {
	require.Equal(t,
		[]string{"x.go:3: sync.Mutex", "x.go:4: sync/atomic.Int64", "x.go:6: go statement", "x.go:6: channel", "x.go:7: time.Now", "x.go:7: math/rand/v2.IntN"},
		bypasses(t, "x.go", []byte(`package x
			import ("sync"; a "sync/atomic"; "time"; "math/rand/v2")
			var mu sync.Mutex
			var n a.Int64
			func f(<-chan int) {
				go f(make(chan int))
				g(time.Now(), rand.IntN(2), time.Second, rand.NewPCG(1, 2))
			}`)))
}
