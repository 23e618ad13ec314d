package main

import (
	"fmt"
	"math/bits"
)

const ahead = 2048 // bytes between a read and its prefetch

// An instructionSet supplies the parts of a partition that differ between AVX2 and AVX-512.
type instructionSet interface {
	shape() shape
	// begin loads registers 0 and 1 from AX, which holds flip, and CX, which holds
	// the pivot with flip applied.
	begin()
	// selectTop makes order heed only the top CX lanes, until selectAll.
	selectTop()
	selectAll()
	// order leaves the lanes of a register in register 3, small items at the bottom
	// and large at the top, with one bit set in AX for each unit of small items.
	order(register string)
}

type shape struct {
	name, register, move string
	bytes                int // in a vector
	batch                int // vectors read from one end at a time: a quarter of the registers
	unit                 int // bytes
}

// partition writes the in-place partition. It first holds a batch from each end
// in registers, which opens a gap at each. It then reads from the end whose gap
// is smaller, so that both gaps always have room for what was read.
//
//	SI, DX  start and end of the unread items
//	DI      where the next small item goes
//	DI+BX   end of the place for the next large item
//	R8      the table smallFirst
func (a *assembler) partition(set instructionSet) {
	s := set.shape()
	batchBytes, shift := s.batch*s.bytes, bits.TrailingZeros(uint(a.size))
	read := func(i int) string { return fmt.Sprint(s.register, s.batch+i) }
	held := func(i int) string { return read(s.batch + i) }
	load := func(offset int, base, register string) { a.op("%s %d(%s), %s", s.move, offset, base, register) }
	// place stores an ordered register in both gaps. What spills into a gap is
	// overwritten later. placed counts the vectors since BX was set.
	place := func(register string, placed int) {
		set.order(register)
		a.op("POPCNTL AX, AX")
		a.op("%s %s3, (DI)", s.move, s.register)
		a.op("%s %s3, %d(DI)(BX*1)", s.move, s.register, -(placed+1)*s.bytes)
		a.op("LEAQ (DI)(AX*%d), DI", s.unit)
	}

	a.line("\n// func partition%d%s(items unsafe.Pointer, n int, flip, pivot uint64) int", a.bits(), s.name)
	a.line("TEXT ·partition%d%s(SB), NOSPLIT, $0-40", a.bits(), s.name)
	a.op("MOVQ items+0(FP), DI")
	a.op("MOVQ n+8(FP), BX")
	a.op("MOVQ flip+16(FP), AX")
	a.op("MOVQ pivot+24(FP), CX")
	a.op("XORQ AX, CX")
	set.begin()
	a.op("MOVQ BX, CX")
	a.op("SHLQ $%d, BX", shift)
	a.op("LEAQ %d(DI), SI", batchBytes)
	a.op("LEAQ %d(DI)(BX*1), DX", -batchBytes)
	for i := range s.batch {
		load(i*s.bytes, "DI", held(i))
		load(i*s.bytes, "DX", held(s.batch+i))
	}

	a.op("// Items that fill no vector go first, in the top lanes of one.")
	a.op("ANDQ $%d, CX", s.bytes/a.size-1)
	set.selectTop()
	a.op("SHLQ $%d, CX", shift)
	a.op("ADDQ CX, SI")
	load(-s.bytes, "SI", read(0))
	place(read(0), 0)
	a.op("SUBQ CX, BX")
	set.selectAll()

	a.line("single:")
	a.op("MOVQ DX, AX")
	a.op("SUBQ SI, AX")
	a.op("TESTQ $%d, AX", batchBytes-1)
	a.op("JZ batches")
	a.op("%s (SI), %s", s.move, read(0))
	a.op("ADDQ $%d, SI", s.bytes)
	place(read(0), 0)
	a.op("SUBQ $%d, BX", s.bytes)
	a.op("JMP single")

	a.line("batches:")
	a.op("CMPQ SI, DX")
	a.op("JEQ held")
	a.op("MOVQ SI, AX")
	a.op("SUBQ DI, AX")
	a.op("CMPQ AX, $%d", batchBytes)
	a.op("JGT right")
	a.op("MOVQ SI, CX")
	a.op("ADDQ $%d, SI", batchBytes)
	a.op("LEAQ %d(CX), R11", ahead)
	a.op("JMP read")
	a.line("right:")
	a.op("SUBQ $%d, DX", batchBytes)
	a.op("MOVQ DX, CX")
	a.op("LEAQ %d(CX), R11", -ahead)
	a.line("read:")
	for offset := 0; offset < batchBytes; offset += vectorBytes {
		a.op("PREFETCHT0 %d(R11)", offset)
	}
	for i := range s.batch {
		load(i*s.bytes, "CX", read(i))
	}
	for i := range s.batch {
		place(read(i), i)
	}
	a.op("SUBQ $%d, BX", batchBytes)
	a.op("JMP batches")

	a.line("held:")
	for i := range 2 * s.batch {
		place(held(i), i)
	}
	a.op("SUBQ items+0(FP), DI")
	a.op("SHRQ $%d, DI", shift)
	a.op("MOVQ DI, ret+32(FP)")
	a.op("VZEROUPPER")
	a.op("RET")
}

// smallFirst lists, for every mask, the lanes whose bit is set and then the rest.
func smallFirst(lanes int) []int {
	var order []int
	for mask := range 1 << lanes {
		for _, bit := range []int{1, 0} {
			for lane := range lanes {
				if mask>>lane&1 == bit {
					order = append(order, lane)
				}
			}
		}
	}
	return order
}
