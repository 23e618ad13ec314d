//go:build !purego

#include "textflag.h"

// func prefetch(pointers []unsafe.Pointer)
TEXT ·prefetch(SB), NOSPLIT, $0-24
	MOVQ pointers_base+0(FP), SI
	MOVQ pointers_len+8(FP), CX
	JMP  test

next:
	MOVQ       (SI), AX
	PREFETCHT0 (AX)
	ADDQ       $8, SI

test:
	DECQ CX
	JGE  next
	RET
