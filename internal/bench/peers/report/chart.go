package report

import (
	"fmt"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/magpie/magpie/internal/bench/measure"
	"github.com/magpie/magpie/internal/bench/peers/contest"
)

const headlineChart = "headline"

func chartPath(name string) string { return "charts/" + name + ".svg" }

// A chart has a bar for each row and peer, as long as Magpie's lead. Its scale is
// logarithmic and its bars start at 1×, so a loss points left and weighs as much as a win.
type chart struct {
	title string
	rows  []chartRow
	peers []string // in order of appearance, which picks their colours
}

type chartRow struct {
	name string
	bars []bar
}

type bar struct {
	peer string
	lead float64
}

// charts returns the charts by name: the headline rows, and each suite whose
// peers are mostly to be beaten rather than approached.
func (r *Record) charts(suites []contest.Suite, headlines []headline) map[string]*chart {
	charts := map[string]*chart{}
	add := func(name, title, rowName string, comparisons []comparison) {
		var bars []bar
		for _, c := range comparisons {
			if c.target.IsRace() {
				bars = append(bars, bar{c.target.Peer, c.lead()})
			}
		}
		if len(bars) == 0 {
			return
		}
		if charts[name] == nil {
			charts[name] = &chart{title: title}
		}
		charts[name].add(chartRow{rowName, bars})
	}
	for _, suite := range suites {
		for _, row := range r.measured(suite) {
			var comparisons []comparison
			for _, t := range row.Targets {
				if magpie, peer, ok := r.Results[suite.Name][row.Name].Against(t.Peer); ok {
					comparisons = append(comparisons, comparison{t, magpie, peer})
				}
			}
			add(suite.Name, suite.Title, row.Name, comparisons)
		}
	}
	for _, h := range headlines {
		add(headlineChart, fmt.Sprintf("Magpie beside its peers, %d workers", r.Machine.GOMAXPROCS), h.suite+"\n"+h.name, h.comparisons)
	}
	return charts
}

func (c *chart) add(row chartRow) {
	c.rows = append(c.rows, row)
	for _, b := range row.bars {
		if !slices.Contains(c.peers, b.peer) {
			c.peers = append(c.peers, b.peer)
		}
	}
}

// palette is Okabe and Ito's, whose colours stay apart under colour blindness.
var palette = []color.RGBA{
	{0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x72, 0xb2, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0x56, 0xb4, 0xe9, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x99, 0x99, 0x99, 0xff},
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func (c *chart) save(path string) error {
	p := plot.New()
	p.Title.Text, p.Title.TextStyle.Font, p.Title.Padding = c.title, sans(13), 8
	p.X.Label.Text, p.X.Label.TextStyle.Font = "times as fast as the peer (left of 1×, the peer is faster)", sans(10)
	p.X.Label.Padding = 6
	p.X.Tick.Label.Font, p.Y.Tick.Label.Font = sans(9), sans(10)
	p.Y.Tick.Length, p.Y.Width, p.Y.Padding = 0, 0, 24
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = nil, color.Gray{Y: 225}
	p.Add(grid)

	var names plot.ConstantTicks
	var values plotter.XYLabels
	var y, least, most float64 // x is log₂ of the lead; y counts bars, downwards
	for _, row := range c.rows {
		pad := max(0, 2-float64(len(row.bars))) / 4 // room for a name of two lines
		y -= pad
		names = append(names, plot.Tick{Value: y - float64(len(row.bars))/2, Label: row.name})
		for _, b := range row.bars {
			x := math.Log2(b.lead)
			least, most = min(least, x), max(most, x)
			box, err := plotter.NewPolygon(plotter.XYs{{X: 0, Y: y - 0.08}, {X: x, Y: y - 0.08}, {X: x, Y: y - 0.92}, {X: 0, Y: y - 0.92}})
			if err != nil {
				return err
			}
			box.Color, box.Width = palette[slices.Index(c.peers, b.peer)%len(palette)], 0
			p.Add(box)
			values.XYs = append(values.XYs, plotter.XY{X: max(x, 0), Y: y - 0.5})
			values.Labels = append(values.Labels, measure.Digits(b.lead)+"× "+b.peer)
			y--
		}
		y -= pad + 0.7
	}
	labels, err := plotter.NewLabels(values)
	if err != nil {
		return err
	}
	labels.Offset = vg.Point{X: 4, Y: 1}
	for i := range labels.TextStyle {
		labels.TextStyle[i] = text.Style{Font: sans(9), Color: color.Black, YAlign: draw.YCenter, Handler: p.TextHandler}
	}
	even, err := plotter.NewLine(plotter.XYs{{Y: 0.3}, {Y: y}})
	if err != nil {
		return err
	}
	p.Add(even, labels)

	p.X.Min, p.X.Max = math.Floor(least), math.Floor(most)+1
	var powers plot.ConstantTicks
	for x := p.X.Min; x <= p.X.Max; x++ {
		powers = append(powers, plot.Tick{Value: x, Label: fmt.Sprintf("%g×", math.Exp2(x))})
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = powers, names
	return writeSVG(p, vg.Length(90-12*y), path)
}

// writeSVG leaves margins, and names fonts of the same widths, for viewers that lack the one measured.
func writeSVG(p *plot.Plot, height vg.Length, path string) error {
	canvas := vgsvg.New(680, height)
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	p.Draw(draw.Crop(whole, 10, -30, 10, -10))
	var svg strings.Builder
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(strings.ReplaceAll(svg.String(), "Liberation Sans", "Liberation Sans,Arial,Helvetica,sans-serif")), 0o644)
}
