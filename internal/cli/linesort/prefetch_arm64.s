//go:build !purego

#include "textflag.h"

// func prefetch(line string)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVD line_base+0(FP), R0
	MOVD line_len+8(FP), R1
	ADD  R0, R1
	PRFM (R0), PLDL1KEEP
	PRFM (R1), PLDL1KEEP
	RET
