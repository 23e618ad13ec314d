package cmdkit

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/magpie/magpie/internal/bench/sortinput"
)

// Shape is the --shape flag, which picks the kind of integers to sort.
type Shape struct{ sortinput.Shape[int] }

// AddFlag adds the flag to cmd, with the first shape as its default.
func (s *Shape) AddFlag(cmd *cobra.Command) {
	s.Shape = sortinput.Numbers[int]()[0]
	cmd.Flags().Var(s, "shape", "sort input of this `SHAPE`: "+shapeNames())
}

// Set picks the shape of that name.
func (s *Shape) Set(name string) error {
	shape, ok := sortinput.Find(sortinput.Numbers[int](), name)
	if !ok {
		return fmt.Errorf("choose from %s", shapeNames())
	}
	s.Shape = shape
	return nil
}

func (s *Shape) String() string { return s.Name }

// Type names the flag's kind of value.
func (*Shape) Type() string { return "shape" }

func shapeNames() string { return strings.Join(sortinput.Names(sortinput.Numbers[int]()), ", ") }
