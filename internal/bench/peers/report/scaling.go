package report

import (
	"fmt"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

// A Curve is a program's simulated speed-up at each of some core counts, in ascending order.
type Curve struct {
	Name     string
	Cores    []int
	Speedups []float64
}

// SaveScaling draws the curves, which share their core counts, beside the ideal one.
func SaveScaling(curves []Curve, path string) error {
	p := plot.New()
	p.Title.Text = "SIMULATED speed-up, on a model of cache lines and wake-ups\n" +
		"Not measured: the model has no plain memory, bandwidth, garbage collector or Go scheduler"
	p.Title.TextStyle.Font, p.Title.Padding = sans(12), 8
	p.X.Label.Text, p.Y.Label.Text = "simulated cores", "times as fast as one core"
	p.X.Label.TextStyle.Font, p.Y.Label.TextStyle.Font = sans(10), sans(10)
	p.X.Tick.Label.Font, p.Y.Tick.Label.Font = sans(9), sans(9)
	p.Legend.Top, p.Legend.Left, p.Legend.XOffs, p.Legend.TextStyle.Font = true, true, 8, sans(9)

	p.Legend.Padding = 3

	ideal := Curve{Name: "ideal", Cores: curves[0].Cores}
	for _, cores := range ideal.Cores {
		ideal.Speedups = append(ideal.Speedups, float64(cores))
	}
	for i, c := range append([]Curve{ideal}, curves...) {
		var points plotter.XYs
		for j, cores := range c.Cores {
			points = append(points, plotter.XY{X: float64(cores), Y: c.Speedups[j]})
		}
		line, err := plotter.NewLine(points)
		if err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
		line.Color = color.Gray{Y: 200}
		if i > 0 {
			line.Color, line.Width = palette[(i-1)%len(palette)], 1.6
		}
		if i > len(palette) {
			line.Dashes = []vg.Length{5, 3}
		}
		p.Add(line)
		p.Legend.Add(c.Name, line)
	}
	var ticks plot.ConstantTicks
	for cores := 0; float64(cores) <= p.X.Max; cores += 32 {
		ticks = append(ticks, plot.Tick{Value: float64(cores), Label: fmt.Sprint(cores)})
	}
	p.X.Min, p.Y.Min, p.X.Tick.Marker, p.Y.Tick.Marker = 0, 0, ticks, ticks
	return writeSVG(p, 460, path)
}
