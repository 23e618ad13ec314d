package main

import "math/bits"

const (
	batch = maxRows / 2 // vectors that the partition reads from one end at a time
	ahead = 2048        // bytes between a read and its prefetch
)

// partition writes the in-place partition. It first holds a batch from each end
// in registers, which opens a gap at each. It then reads from the end whose gap
// is smaller, so that both gaps always have room for what was read.
//
//	SI, DX  start and end of the unread items
//	DI      where the next small item goes
//	DI+BX   end of the place for the next large item
//	Z0, Z1  flip, and the pivot with flip applied
func (a *assembler) partition() {
	const batchBytes = batch * vectorBytes
	shift := bits.TrailingZeros(uint(a.size))
	a.line("\n// func partition%d(items unsafe.Pointer, n int, flip, pivot uint64) int", a.bits())
	a.line("TEXT ·partition%d(SB), NOSPLIT, $0-40", a.bits())
	a.op("MOVQ items+0(FP), DI")
	a.op("MOVQ n+8(FP), BX")
	a.op("MOVQ flip+16(FP), AX")
	a.op("MOVQ pivot+24(FP), CX")
	a.op("XORQ AX, CX")
	a.laneOp("VPBROADCAST", "AX, Z0")
	a.laneOp("VPBROADCAST", "CX, Z1")
	if a.size == 8 {
		a.op("LEAQ smallFirst<>(SB), R8")
	} else {
		a.op("VMOVDQU64 %s, Z2", a.ramp(a.lanes()-1, -1))
	}
	a.op("MOVQ BX, CX")
	a.op("SHLQ $%d, BX", shift)
	a.op("LEAQ %d(DI), SI", batchBytes)
	a.op("LEAQ %d(DI)(BX*1), DX", -batchBytes)
	for i := range batch {
		a.op("VMOVDQU64 %d(DI), Z%d", i*vectorBytes, 16+i)
		a.op("VMOVDQU64 %d(DX), Z%d", i*vectorBytes, 16+batch+i)
	}

	a.op("// Items that fill no vector go first, in the top lanes of one.")
	a.op("ANDQ $%d, CX", a.lanes()-1)
	a.op("MOVL $%#x, AX", uint32(1<<a.lanes()-1)<<a.lanes())
	a.op("SHRL CX, AX")
	a.op("KMOVW AX, K3")
	a.op("SHLQ $%d, CX", shift)
	a.op("ADDQ CX, SI")
	a.op("VMOVDQU64 %d(SI), Z8", -vectorBytes)
	a.place(8, 0)
	a.op("SUBQ CX, BX")
	a.op("KXNORW K3, K3, K3")

	a.line("single:")
	a.op("MOVQ DX, AX")
	a.op("SUBQ SI, AX")
	a.op("TESTQ $%d, AX", batchBytes-1)
	a.op("JZ batches")
	a.op("VMOVDQU64 (SI), Z8")
	a.op("ADDQ $%d, SI", vectorBytes)
	a.place(8, 0)
	a.op("SUBQ $%d, BX", vectorBytes)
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
	for i := range batch {
		a.op("PREFETCHT0 %d(R11)", i*vectorBytes)
	}
	for i := range batch {
		a.op("VMOVDQU64 %d(CX), Z%d", i*vectorBytes, 8+i)
	}
	for i := range batch {
		a.place(8+i, i)
	}
	a.op("SUBQ $%d, BX", batchBytes)
	a.op("JMP batches")

	a.line("held:")
	for i := range 2 * batch {
		a.place(16+i, i)
	}
	a.op("SUBQ items+0(FP), DI")
	a.op("SHRQ $%d, DI", shift)
	a.op("MOVQ DI, ret+32(FP)")
	a.op("VZEROUPPER")
	a.op("RET")
	if a.size == 8 {
		a.data("smallFirst", 1, smallFirst(a.lanes()))
	}
}

// place orders the lanes of register z that K3 selects, small items at the
// bottom and large at the top, and stores the result in both gaps. What spills
// into a gap is overwritten later. placed counts the vectors since BX was set.
func (a *assembler) place(z, placed int) {
	a.op("VPXORQ Z%d, Z0, Z3", z)
	a.laneOp("VPCMPU", "$1, Z1, Z3, K3, K1")
	a.op("KMOVW K1, AX")
	if a.size == 8 {
		a.op("VPMOVZXBQ (R8)(AX*8), Z3")
		a.op("VPERMQ Z%d, Z3, Z3", z)
	} else {
		// Sixteen lanes are too many for a table. Compressing into a register
		// avoids the form that stores, which some AMD cores run in microcode.
		a.op("KANDNW K3, K1, K2")
		a.op("VPCOMPRESSD Z%d, K2, Z3", z)
		a.op("VPERMD Z3, Z2, Z3")
		a.op("VPCOMPRESSD Z%d, K1, Z3", z)
	}
	a.op("POPCNTL AX, AX")
	a.op("VMOVDQU64 Z3, (DI)")
	a.op("VMOVDQU64 Z3, %d(DI)(BX*1)", -(placed+1)*vectorBytes)
	a.op("LEAQ (DI)(AX*%d), DI", a.size)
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
