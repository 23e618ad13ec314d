package main

import (
	"math/bits"
	"slices"
)

// networks writes the sort for short inputs, which jumps to the smallest
// sorting network that holds them.
func (a *assembler) networks() {
	a.line("\n// func sort%d(items unsafe.Pointer, n int, flip uint64)", a.bits())
	a.line("TEXT ·sort%d(SB), NOSPLIT, $0-24", a.bits())
	a.op("MOVQ items+0(FP), DI")
	a.op("MOVQ n+8(FP), CX")
	a.op("MOVQ flip+16(FP), AX")
	for rows := maxRows; rows > 2; rows /= 2 {
		a.op("CMPQ CX, $%d", rows/2*a.lanes())
		a.op("JGT rows%d", rows)
	}
	for rows := 2; rows <= maxRows; rows *= 2 {
		if rows > 2 {
			a.line("rows%d:", rows)
		}
		n := network{assembler: a, rows: rows}
		n.write()
	}
}

// A network is a bitonic sort of rows × lanes items held in registers. A wire
// is a place in the sorted output, and each step compares the wires whose
// numbers differ in one bit. Some bits of a wire's number choose its row and
// the rest its lane. A step on a row bit is a minimum and a maximum of whole
// registers; before a step on a lane bit, a shuffle trades it for a row bit.
type network struct {
	*assembler
	rows    int
	rowBits int   // mask of the bits that choose the row
	reg     []int // the register that holds each row
	wires   [][]int
	free    []int // the other registers
}

// A step compares across one bit. The first step of a merge mirrors the upper
// run, so that every comparison points the same way.
type step struct {
	bit    int
	mirror bool
}

func (n *network) write() {
	items := n.rows * n.lanes()
	var steps []step
	for top := 1; top < items; top *= 2 {
		for bit := top; bit > 0; bit /= 2 {
			steps = append(steps, step{bit, bit == top})
		}
	}
	n.load()
	for i, s := range steps {
		if s.mirror {
			n.mirror(s.bit)
		}
		rowBits := n.rowBits
		if rowBits&s.bit == 0 {
			rowBits ^= s.bit | n.neededLast(steps[i:])
		}
		n.arrange(rowBits)
		n.compare(s.bit)
	}
	for inMemory := items - n.lanes(); n.rowBits != inMemory; {
		n.arrange(n.rowBits ^ lowest(inMemory&^n.rowBits) ^ lowest(n.rowBits&^inMemory))
	}
	n.store()
}

func lowest(mask int) int { return 1 << bits.TrailingZeros(uint(mask)) }

// neededLast returns the row bit that the coming steps can best do without.
func (n *network) neededLast(steps []step) int {
	candidates := n.rowBits
	for _, s := range steps {
		if candidates != s.bit {
			candidates &^= s.bit
		}
	}
	return lowest(candidates)
}

// layout lists the wires of each row, both in rising order.
func (n *network) layout(rowBits int) [][]int {
	var rows [][]int
	for wire := range n.rows * n.lanes() {
		if wire&^rowBits == 0 {
			rows = append(rows, nil)
		}
		row := slices.IndexFunc(rows, func(r []int) bool { return r == nil || r[0] == wire&rowBits })
		rows[row] = append(rows[row], wire)
	}
	return rows
}

// mirror renumbers the wires of each run that has bit set, back to front.
func (n *network) mirror(bit int) {
	for _, row := range n.wires {
		for lane, wire := range row {
			if wire&bit != 0 {
				row[lane] ^= bit - 1
			}
		}
	}
}

func (n *network) find(wire int) (reg, lane int) {
	row := slices.IndexFunc(n.wires, func(r []int) bool { return slices.Contains(r, wire) })
	return n.reg[row], slices.Index(n.wires[row], wire)
}

func (n *network) takeRegister() int {
	reg := n.free[0]
	n.free = n.free[1:]
	return reg
}

// arrange shuffles the wires into the layout for rowBits, which differs from
// the present one by one trade at most: each new row draws on two old ones.
func (n *network) arrange(rowBits int) {
	wires := n.layout(rowBits)
	regs := make([]int, n.rows)
	for row := range wires {
		var sources, index []int
		for _, wire := range wires[row] {
			reg, lane := n.find(wire)
			if !slices.Contains(sources, reg) {
				sources = append(sources, reg)
			}
			index = append(index, slices.Index(sources, reg)*n.lanes()+lane)
		}
		if len(sources) == 1 && slices.IsSorted(index) {
			regs[row] = sources[0]
			continue
		}
		regs[row] = n.takeRegister()
		n.op("VMOVDQU64 %s, Z%d", n.table(index), regs[row])
		n.laneOp("VPERMI2", "Z%d, Z%d, Z%d", sources[len(sources)-1], sources[0], regs[row])
	}
	for _, reg := range n.reg {
		if !slices.Contains(regs, reg) {
			n.free = append(n.free, reg)
		}
	}
	n.rowBits, n.wires, n.reg = rowBits, wires, regs
}

func (n *network) compare(bit int) {
	for row, wires := range n.wires {
		if wires[0]&bit != 0 {
			continue
		}
		low := n.reg[row]
		high, _ := n.find(wires[0] | bit)
		n.reg[row] = n.takeRegister()
		n.laneOp("VPMINU", "Z%d, Z%d, Z%d", low, high, n.reg[row])
		// The maximum is low ^ high ^ minimum; Intel cores have more ports for that.
		n.op("VPTERNLOGQ $0x96, Z%d, Z%d, Z%d", low, n.reg[row], high)
		n.free = append(n.free, low)
	}
}

// load reads the items with flip applied, and pads them with the largest value.
func (n *network) load() {
	n.rowBits = n.rows - 1
	n.wires = n.layout(n.rowBits)
	for reg := range 2 * maxRows {
		n.free = append(n.free, reg)
	}
	for range n.rows {
		n.reg = append(n.reg, n.takeRegister())
	}
	n.eachRow(func(reg, flip, offset int, mask string) {
		if mask != "" {
			n.op("VPTERNLOGQ $0xff, Z%d, Z%[1]d, Z%d", flip, reg)
		}
		n.laneOp("VPXOR", "%d(DI), Z%d, %sZ%d", offset, flip, mask, reg)
	})
}

func (n *network) store() {
	n.eachRow(func(reg, flip, offset int, mask string) {
		n.op("VPXORQ Z%d, Z%d, Z%[1]d", reg, flip)
		n.op("VMOVDQU%d Z%d, %s%d(DI)", n.bits(), reg, mask, offset)
	})
	n.op("VZEROUPPER")
	n.op("RET")
}

// eachRow calls access for each row in memory. Rows that may reach past the
// last item get a mask operand, which keeps those lanes from being touched.
func (n *network) eachRow(access func(reg, flip, offset int, mask string)) {
	flip, count := n.free[0], n.free[1]
	n.laneOp("VPBROADCAST", "AX, Z%d", flip)
	n.laneOp("VPBROADCAST", "CX, Z%d", count)
	for row, reg := range n.reg {
		mask := ""
		if n.rows == 2 || row >= n.rows/2 {
			n.laneOp("VPCMPGT", "%s, Z%d, K1", n.ramp(row*n.lanes(), 1), count)
			mask = "K1, "
		}
		access(reg, flip, row*vectorBytes, mask)
	}
}
