package main

// avx512 keeps the lanes to heed in K3.
type avx512 struct{ *assembler }

func (a avx512) shape() shape {
	return shape{name: "AVX512", register: "Z", move: "VMOVDQU64", bytes: vectorBytes, batch: 8, unit: a.size}
}

func (a avx512) begin() {
	a.laneOp("VPBROADCAST", "AX, Z0")
	a.laneOp("VPBROADCAST", "CX, Z1")
	if a.size == 8 {
		a.op("LEAQ smallFirst<>(SB), R8")
	} else {
		a.op("VMOVDQU64 %s, Z2", a.ramp(a.lanes()-1, -1))
	}
}

func (a avx512) selectTop() {
	a.op("MOVL $%#x, AX", uint32(1<<a.lanes()-1)<<a.lanes())
	a.op("SHRL CX, AX")
	a.op("KMOVW AX, K3")
}

func (a avx512) selectAll() { a.op("KXNORW K3, K3, K3") }

func (a avx512) order(register string) {
	a.op("VPXORQ %s, Z0, Z3", register)
	a.laneOp("VPCMPU", "$1, Z1, Z3, K3, K1")
	a.op("KMOVW K1, AX")
	if a.size == 8 {
		a.op("VPMOVZXBQ (R8)(AX*8), Z3")
		a.op("VPERMQ %s, Z3, Z3", register)
		return
	}
	// Sixteen lanes are too many for a table. Compressing into a register
	// avoids the form that stores, which some AMD cores run in microcode.
	a.op("KANDNW K3, K1, K2")
	a.op("VPCOMPRESSD %s, K2, Z3", register)
	a.op("VPERMD Z3, Z2, Z3")
	a.op("VPCOMPRESSD %s, K1, Z3", register)
}

// avx2 moves a 64-bit item as two 32-bit lanes, and keeps the lanes to heed in R9.
type avx2 struct{ *assembler }

func (a avx2) shape() shape {
	return shape{name: "AVX2", register: "Y", move: "VMOVDQU", bytes: 32, batch: 4, unit: 4}
}

// begin also inverts the sign bits, since AVX2 compares only signed integers.
func (a avx2) begin() {
	for i, from := range []string{"AX", "CX"} {
		a.op("BTCQ $%d, %s", a.bits()-1, from)
		a.op("VMOVQ %s, X%d", from, i)
		a.laneOp("VPBROADCAST", "X%d, Y%[1]d", i)
	}
	a.op("LEAQ smallFirst<>(SB), R8")
}

func (a avx2) selectTop() {
	a.op("MOVL $0xff00, R9")
	for range a.size / 4 {
		a.op("SHRL CX, R9")
	}
}

func (a avx2) selectAll() { a.op("MOVL $0xff, R9") }

func (a avx2) order(register string) {
	a.op("VPXOR %s, Y0, Y3", register)
	a.laneOp("VPCMPGT", "Y3, Y1, Y3")
	a.op("VMOVMSKPS Y3, AX")
	a.op("ANDL R9, AX")
	a.op("VPMOVZXBD (R8)(AX*8), Y3")
	a.op("VPERMD %s, Y3, Y3", register)
}
